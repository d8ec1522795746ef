/* Means that weight each neighbour by its similarity to the centre. They sum differences from the
 * centre, which keeps them accurate on large samples. */

/* 2 to the power of each of `powers`, none of which is above 0, in place. */
static inline void exponentiate(real powers[BLOCK_Y])
{
#if REAL_BITS == 32 && defined(HARDWARE_EXP2)
    HT_EACH(k, BLOCK_Y)
        powers[k] = native_exp2(powers[k]);
#elif REAL_BITS == 32 && HT_CPU
    /* Adding `shifter` rounds to an integer and leaves it in the lowest bits, whence it moves into
     * the exponent. A polynomial does the fraction, to 2e-7. At -127 the result is exactly 0. */
    const float shifter = 0x1.8p23f;
    const float terms[] = {9.6715129e-3f, 5.5507337e-2f, 0.24022242f, 0.69314698f, 1};
    union {
        real value;
        whole bits;
    } integers[BLOCK_Y], results[BLOCK_Y];
    HT_EACH(k, BLOCK_Y) {
        real power = powers[k] > -127 ? powers[k] : splat(-127);
        integers[k].value = power + shifter;
        powers[k] = power - (integers[k].value - shifter);
        results[k].value = 1.3264727e-3f;
    }
    HT_EACH(i, 5)
        HT_EACH(k, BLOCK_Y)
            results[k].value = fma(results[k].value, powers[k], splat(terms[i]));
    HT_EACH(k, BLOCK_Y) {
        results[k].bits += integers[k].bits << 23;
        powers[k] = results[k].value;
    }
#else
    HT_EACH(k, BLOCK_Y)
        powers[k] = exp2(powers[k]);
#endif
}

#define START_MEANS                                                                                \
    real centres[BLOCK_Y], sums[BLOCK_Y] = {0}, totals[BLOCK_Y] = {0};                             \
    HT_EACH(k, BLOCK_Y)                                                                            \
    centres[k] = in(0, k)

/* Adds the neighbour at (dx, dy) from row k of the block. */
#define ADD_NEIGHBOUR(k, dx, dy, its_difference, its_weight)                                       \
    {                                                                                              \
        real difference = its_difference, weight = its_weight;                                     \
        if (ALPHA >= 0)                                                                            \
            weight *= greater(in_any(0, dx, k + dy, 0, ALPHA), splat(0));                          \
        if (MAY_BE_INVALID) {                                                                      \
            weight = is_valid(difference) ? weight : splat(0);                                     \
            difference = is_valid(difference) ? difference : splat(0);                             \
        }                                                                                          \
        sums[k] = fma(weight, difference, sums[k]);                                                \
        totals[k] += weight;                                                                       \
    }

#define PUT_MEANS                                                                                  \
    HT_EACH(k, BLOCK_Y)                                                                            \
    put(0, k, totals[k] > 0 ? centres[k] + sums[k] / totals[k] : centres[k])

/* `nearness` has the power of 2 that weights each offset in the disk, column by column. */
//! [pass bilateral]
START_MEANS;
int tap = 0;
for (int dx = -RADIUS; dx <= RADIUS; dx++) {
    int reach = reaches[dx + RADIUS];
#if HT_GPU
    real column[BLOCK_Y];
    HT_EACH(k, BLOCK_Y - 1)
        column[k + 1] = in(dx, k - reach);
#endif
    for (int dy = -reach; dy <= reach; dy++, tap++) {
        real differences[BLOCK_Y], weights[BLOCK_Y];
#if HT_GPU
        /* Reads bound a GPU, so the column slides through its registers. */
        HT_EACH(k, BLOCK_Y - 1)
            column[k] = column[k + 1];
        column[BLOCK_Y - 1] = in(dx, BLOCK_Y - 1 + dy);
        HT_EACH(k, BLOCK_Y)
            differences[k] = column[k] - centres[k];
#else
        HT_EACH(k, BLOCK_Y)
            differences[k] = in(dx, k + dy) - centres[k];
#endif
        HT_EACH(k, BLOCK_Y) {
            real scaled = differences[k] * scale;
            weights[k] = fma(-scaled, scaled, splat(nearness[tap]));
        }
        exponentiate(weights);
        HT_EACH(k, BLOCK_Y)
            ADD_NEIGHBOUR(k, dx, dy, differences[k], weights[k])
    }
}
PUT_MEANS;

/* The patches of a block's rows overlap, so each of their rows is compared once. */
//! [pass nlmeans]
#if PATCH <= 4
#define EACH_OF_PATCH(i, more) _Pragma("unroll") for (int i = -PATCH; i <= PATCH + (more); i++)
#else
#define EACH_OF_PATCH(i, more) for (int i = -PATCH; i <= PATCH + (more); i++)
#endif
#define AREA ((2 * PATCH + 1) * (2 * PATCH + 1))
START_MEANS;
for (int dy = -SEARCH; dy <= SEARCH; dy++)
    for (int dx = -SEARCH; dx <= SEARCH; dx++) {
        real weights[BLOCK_Y], distances[BLOCK_Y] = {0}, missing[BLOCK_Y] = {0};
        EACH_OF_PATCH(row, BLOCK_Y - 1) {
            real squares = 0, holes = 0;
            EACH_OF_PATCH(i, 0) {
                real gap = in(dx + i, dy + row) - in(i, row);
#if MAY_BE_INVALID
                holes += is_valid(gap) ? splat(0) : splat(1);
                gap = is_valid(gap) ? gap : splat(0);
#endif
                squares = fma(gap, gap, squares);
            }
            HT_EACH(k, BLOCK_Y)
                if (row >= k - PATCH && row <= k + PATCH) {
                    distances[k] += squares;
                    missing[k] += holes;
                }
        }
        HT_EACH(k, BLOCK_Y) {
#if MAY_BE_INVALID
            distances[k] *= missing[k] > 0 ? AREA / (AREA - missing[k]) : splat(1);
#endif
            weights[k] = lesser(fma(distances[k], splat(-scale), splat(allowance)), splat(0));
        }
        exponentiate(weights);
        HT_EACH(k, BLOCK_Y)
            ADD_NEIGHBOUR(k, dx, dy, in(dx, k + dy) - centres[k], weights[k])
    }
PUT_MEANS;
