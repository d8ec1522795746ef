/* Means that weight each neighbour by its similarity to the centre. They sum differences from the
 * centre, which keeps them accurate on large samples. */

/* A loop is unrolled before its function is inlined, so its bound must be a constant. */
#define MOST_POWERS 8
#define EACH_POWER                                                                                 \
    HT_EACH(k, MOST_POWERS)                                                                        \
        if (k < count)

/* 2 to the power of each of `powers`, none of which is above 0, in place. */
static inline __attribute__((always_inline)) void exponentiate(real *powers, int count)
{
#if REAL_BITS == 32 && defined(HARDWARE_EXP2)
    EACH_POWER
        powers[k] = native_exp2(powers[k]);
#elif REAL_BITS == 32 && HT_CPU
    /* Adding `shifter` rounds to an integer and leaves it in the lowest bits, whence it moves into
     * the exponent. A polynomial does the fraction, to 2e-7. At -127 the result is exactly 0. */
    const float shifter = 0x1.8p23f;
    typedef union {
        real value;
        whole bits;
    } sample_bits;
    const float terms[] = {9.6715129e-3f, 5.5507337e-2f, 0.24022242f, 0.69314698f, 1};
    sample_bits integers[MOST_POWERS], results[MOST_POWERS];
    EACH_POWER
        powers[k] = powers[k] > -127 ? powers[k] : splat(-127);
    EACH_POWER
        integers[k].value = powers[k] + shifter;
    EACH_POWER {
        powers[k] -= nearest(powers[k]);
        results[k].value = 1.3264727e-3f;
    }
    HT_EACH(i, 5)
        EACH_POWER
            results[k].value = fma(results[k].value, powers[k], splat(terms[i]));
    EACH_POWER {
        results[k].bits += integers[k].bits << 23;
        powers[k] = results[k].value;
    }
#else
    EACH_POWER
        powers[k] = exp2(powers[k]);
#endif
}

#if HT_SERIAL
/* Adds to the samples at any place in a private array. */
static inline void add_at(scalar *at, real more)
{
    real sum;
    __builtin_memcpy(&sum, at, sizeof sum);
    sum += more;
    __builtin_memcpy(at, &sum, sizeof sum);
}
#endif

#define START_MEANS                                                                                \
    real centres[BLOCK_Y], sums[BLOCK_Y] = {0}, totals[BLOCK_Y] = {0};                             \
    HT_EACH(k, BLOCK_Y)                                                                            \
    centres[k] = in(0, k)

/* An infinite difference has no weight either, and would spoil the sum. */
#define SKIP_IF_INVALID                                                                            \
    if (MAY_BE_INVALID) {                                                                          \
        weight = fabs(difference) < INFINITY ? weight : splat(0);                                  \
        difference = fabs(difference) < INFINITY ? difference : splat(0);                          \
    }

/* Adds the neighbour at (dx, dy, dz, dt) from row k of the block. */
#define ADD_NEIGHBOUR(k, dx, dy, dz, dt, its_difference, its_weight)                               \
    {                                                                                              \
        real difference = its_difference, weight = its_weight;                                     \
        if (ALPHA >= 0)                                                                            \
            weight *= greater(ht_in(0, dx, k + dy, dz, dt, ALPHA), splat(0));                      \
        SKIP_IF_INVALID                                                                            \
        sums[k] = fma(weight, difference, sums[k]);                                                \
        totals[k] += weight;                                                                       \
    }

#define PUT_MEANS                                                                                  \
    HT_EACH(k, BLOCK_Y)                                                                            \
    put(0, k, totals[k] > 0 ? centres[k] + sums[k] / totals[k] : centres[k])

/* `nearness` has the power of 2 that weights each offset in the disk, column by column.
 * `middles` has the index in that of each column's middle. */
//! [pass bilateral]
#if HT_SERIAL
/* Arithmetic bounds a CPU, and two pixels give each other the same weight. So each pair is weighed
 * once, and adds to the means of both: through `ahead` for the upper pixel, and through `behind`
 * for the lower. Each of those has a sum of differences and a sum of weights for each row. */
#define OPACITY(dx, dy) (ALPHA >= 0 ? greater(in_any(0, dx, dy, 0, ALPHA), splat(0)) : splat(1))
#define EACH_SUM(row, i) _Pragma("nounroll") for (int row = 0; row < BLOCK_Y; row++) HT_EACH(i, 2)
/* An exponential is a long chain of steps, so several rows take theirs side by side. */
#define TOGETHER 4
#define WEIGH_PAIRS(count)                                                                         \
    {                                                                                              \
        real differences[count], weights[count];                                                   \
        HT_EACH(k, count) {                                                                        \
            differences[k] = in(left + dx, dy + top + k) - in(left, top + k);                      \
            const real scaled = differences[k] * scale;                                            \
            weights[k] = fma(-scaled, scaled, near);                                               \
        }                                                                                          \
        exponentiate(weights, count);                                                              \
        HT_EACH(k, count) {                                                                        \
            const long row = top + k;                                                              \
            real difference = differences[k], weight = weights[k];                                 \
            SKIP_IF_INVALID                                                                        \
            const real forth = weight * OPACITY(left + dx, row + dy),                              \
                       back = weight * OPACITY(left, row);                                         \
            ahead[row][0] = fma(forth, difference, ahead[row][0]);                                 \
            ahead[row][1] += forth;                                                                \
            behind[row + dy][0] = fma(-back, difference, behind[row + dy][0]);                     \
            behind[row + dy][1] += back;                                                           \
        }                                                                                          \
    }
#define OUTSIDE ((RADIUS + LANES - 1) / LANES)
#define ACROSS (BLOCK_X / LANES)
real means[BLOCK_Y][2][ACROSS + 2 * OUTSIDE + 1] = {0};
real from_above[RADIUS + BLOCK_Y][2] = {0}, behind[BLOCK_Y + RADIUS][2] = {0};
real (*const ahead)[2] = from_above + RADIUS;
/* The columns go the way of dx, and dx goes from far to near. So a mean gets its terms in the same
 * order wherever the block lies. The first columns are those that reach in from outside it. */
for (int way = -1; way <= 1; way += 2)
    for (int column = -OUTSIDE; column < ACROSS; column++) {
        const int least_apart = column < 0 ? (OUTSIDE + column) * LANES + 1 : way < 0;
        int left = 0;
        for (int apart = RADIUS; apart >= least_apart; apart--) {
            const int dx = way * apart, reach = reaches[RADIUS + dx];
            const int from_side = column < 0 ? (OUTSIDE + column) * LANES - apart : column * LANES;
            left = way < 0 ? BLOCK_X - LANES - from_side : from_side;
            for (int dy = reach; dy >= (dx <= 0); dy--) {
                const real near = splat(nearness[middles[RADIUS + dx] + dy]);
                _Pragma("nounroll") for (long top = -dy; top < 0; top++) WEIGH_PAIRS(1)
                    _Pragma("nounroll") for (long top = 0; top < BLOCK_Y; top += TOGETHER)
                        WEIGH_PAIRS(TOGETHER)
            }
            /* A column that starts outside may end inside, where a later one has its pixels. */
            const real lanes = to_real(xs - x + left);
            if (column < 0)
                EACH_SUM(row, i)
                    behind[row][i] = lanes < 0 || lanes >= BLOCK_X ? behind[row][i] : splat(0);
            EACH_SUM(row, i) {
                add_at((scalar *)&means[row][i][OUTSIDE] + left + dx, behind[row][i]);
                behind[row][i] = 0;
            }
        }
        EACH_SUM(row, i) {
            if (column >= 0)
                means[row][i][OUTSIDE + left / LANES] += ahead[row][i];
            ahead[row][i] = 0;
        }
    }
for (int row = 0; row < BLOCK_Y; row++)
    _Pragma("nounroll") for (int left = 0; left < BLOCK_X; left += LANES)
    {
        const real centre = in(left, row), sum = means[row][0][OUTSIDE + left / LANES];
        const real total = means[row][1][OUTSIDE + left / LANES] + OPACITY(left, row);
        put(left, row, total > 0 ? centre + sum / total : centre);
    }
#else
/* Reads bound a GPU, so a column slides through its registers. */
START_MEANS;
for (int dx = -RADIUS; dx <= RADIUS; dx++) {
    int reach = reaches[dx + RADIUS];
    real column[BLOCK_Y];
    HT_EACH(k, BLOCK_Y - 1)
        column[k + 1] = in(dx, k - reach);
    for (int dy = -reach; dy <= reach; dy++) {
        real differences[BLOCK_Y], weights[BLOCK_Y];
        HT_EACH(k, BLOCK_Y - 1)
            column[k] = column[k + 1];
        column[BLOCK_Y - 1] = in(dx, BLOCK_Y - 1 + dy);
        HT_EACH(k, BLOCK_Y) {
            differences[k] = column[k] - centres[k];
            real scaled = differences[k] * scale;
            weights[k] = fma(-scaled, scaled, splat(nearness[middles[RADIUS + dx] + dy]));
        }
        exponentiate(weights, BLOCK_Y);
        HT_EACH(k, BLOCK_Y)
            ADD_NEIGHBOUR(k, dx, dy, 0, 0, differences[k], weights[k])
    }
}
PUT_MEANS;
#endif

/* The patches of a block's rows overlap, so each of their rows is compared once. */
//! [pass nlmeans]
#if PATCH_X <= 4 && PATCH_Y <= 4
#define EACH_OF_PATCH(i, reach, more)                                                              \
    _Pragma("unroll") for (int i = -(reach); i <= (reach) + (more); i++)
#else
#define EACH_OF_PATCH(i, reach, more) for (int i = -(reach); i <= (reach) + (more); i++)
#endif
#define EACH_PLANE(dz, dt, reach)                                                                  \
    _Pragma("nounroll") for (int dt = -reach##_T; dt <= reach##_T; dt++)                           \
        _Pragma("nounroll") for (int dz = -reach##_Z; dz <= reach##_Z; dz++)
#define AREA ((2 * PATCH_X + 1) * (2 * PATCH_Y + 1) * (2 * PATCH_Z + 1) * (2 * PATCH_T + 1))
START_MEANS;
EACH_PLANE(dz, dt, SEARCH)
    for (int dy = -SEARCH_Y; dy <= SEARCH_Y; dy++)
        for (int dx = -SEARCH_X; dx <= SEARCH_X; dx++) {
            real weights[BLOCK_Y], distances[BLOCK_Y] = {0}, missing[BLOCK_Y] = {0};
            EACH_OF_PATCH(row, PATCH_Y, BLOCK_Y - 1) {
                real squares = 0, holes = 0;
                EACH_PLANE(plane, frame, PATCH)
                    EACH_OF_PATCH(i, PATCH_X, 0) {
                        real gap = ht_in(0, dx + i, dy + row, dz + plane, dt + frame, band) -
                                   ht_in(0, i, row, plane, frame, band);
#if MAY_BE_INVALID
                        holes += is_valid(gap) ? splat(0) : splat(1);
                        gap = is_valid(gap) ? gap : splat(0);
#endif
                        squares = fma(gap, gap, squares);
                    }
                HT_EACH(k, BLOCK_Y)
                    if (row >= k - PATCH_Y && row <= k + PATCH_Y) {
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
            exponentiate(weights, BLOCK_Y);
            HT_EACH(k, BLOCK_Y)
                ADD_NEIGHBOUR(k, dx, dy, dz, dt, ht_in(0, dx, k + dy, dz, dt, band) - centres[k],
                              weights[k])
        }
PUT_MEANS;
