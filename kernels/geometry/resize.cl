/* Resizing along one axis. Output i weighs counts[i] samples from starts[i] on, and tap k of it has
 * the weight weights[k * size + i]. */

#define ACROSS (BLOCK_X / LANES)
/* The rows of a block that are summed together. */
#define ROWS (ROW_BY_ROW ? 1 : BLOCK_Y)

/* A LONG sum is made in runs, so that small terms are not lost beside a large total. What rounding
 * leaves of one run starts the next. */
#define START_SUMS                                                                                 \
    real sums[ROWS][ACROSS], earlier[ROWS][ACROSS];                                                \
    HT_EACH(j, ROWS)                                                                               \
        HT_EACH(i, ACROSS)                                                                         \
    sums[j][i] = earlier[j][i] = 0
#define END_RUN(j, i, tap)                                                                         \
    if (LONG && (tap) % 256 == 255) {                                                              \
        real total = earlier[j][i] + sums[j][i];                                                   \
        sums[j][i] -= total - earlier[j][i];                                                       \
        earlier[j][i] = total;                                                                     \
    }
#define PUT_SUMS(top)                                                                              \
    HT_EACH(j, ROWS)                                                                               \
        HT_EACH(i, ACROSS)                                                                         \
    put((i)*LANES, (top) + j, LONG ? earlier[j][i] + sums[j][i] : sums[j][i])

/* The lanes of a vector, each chosen by the low bits of an index. OpenCL's own `shuffle` goes
 * through memory. */
#if REAL_BITS == 32 && LANES == 8 && defined(__AVX2__)
#define PERMUTE __builtin_ia32_permvarsf256
#elif REAL_BITS == 32 && LANES == 16 && defined(__AVX512F__)
#define PERMUTE __builtin_ia32_permvarsf512
#endif

//! [pass down]
/* Each row is read once, for all the outputs of the block that weigh it. */
#pragma nounroll
for (int top = 0; top < BLOCK_Y; top += ROWS) {
    int tops[ROWS], lengths[ROWS], end = 0;
    HT_EACH(j, ROWS) {
        tops[j] = starts[y + top + j], lengths[j] = counts[y + top + j];
        end = tops[j] + lengths[j] > end ? tops[j] + lengths[j] : end;
    }
    START_SUMS;
    for (int row = tops[0]; row < end; row++) {
        real samples[ACROSS];
        HT_EACH(i, ACROSS)
            samples[i] = in_row(x + i * LANES, row);
        HT_EACH(j, ROWS) {
            int k = row - tops[j];
            if (ROWS > 1 && (uint)k >= (uint)lengths[j])
                continue;
            real weight = splat(weights[k * height + y + top + j]);
            HT_EACH(i, ACROSS) {
                sums[j][i] = fma(samples[i], weight, sums[j][i]);
                END_RUN(j, i, k)
            }
        }
    }
    PUT_SUMS(top);
}

//! [pass across]
/* A weight of 0 would not silence a sample that is infinite, or not in memory. */
#define ADD_TAP(j, sample)                                                                         \
    sums[j][0] = splat(k) < to_real(count) ? fma(sample, weight, sums[j][0]) : sums[j][0];         \
    END_RUN(j, 0, k)
#define MOST_DRIFT ((EXCESS * (LANES - 1) + 15) / 16)
const int left = starts[x];
const whole start = wholes_at(starts, x), count = wholes_at(counts, x), offset = start - left;
START_SUMS;
int k = 0;
#if HALVES && LANES > 2
/* Away from the edges all lanes have the same weights, and two vectors hold two taps of each. */
if (counts[x] == (int)taps && counts[x + LANES - 1] == (int)taps &&
    starts[x + LANES - 1] == left + 2 * (LANES - 1))
    for (; k + 1 < (int)taps; k += 2) {
        real even = splat(weights[k * width + x]), odd = splat(weights[(k + 1) * width + x]);
        HT_EACH(j, BLOCK_Y) {
            real low = in_row(left + k, y + j), high = in_row(left + k + LANES, y + j);
            sums[j][0] = fma((real)(low.even, high.even), even, sums[j][0]);
            sums[j][0] = fma((real)(low.odd, high.odd), odd, sums[j][0]);
        }
    }
#elif MOST_DRIFT && MOST_DRIFT <= 3
/* In a slight reduction, by EXCESS sixteenths, each lane's window starts at most a few lanes on. So
 * the weights are moved to meet the samples. If that lets an infinite sample in, it starts over. */
const whole drift = offset - (xs - x);
if (!any_lane(drift < 0 || drift > MOST_DRIFT)) {
    real latest[MOST_DRIFT + 1] = {0}, total = 0;
    for (; k < (int)taps + MOST_DRIFT; k++) {
        HT_EACH(i, MOST_DRIFT)
            latest[MOST_DRIFT - i] = latest[MOST_DRIFT - 1 - i];
        real weight = latest[0] = k < (int)taps ? lanes_at(weights, k * width + x) : splat(0);
        HT_EACH(i, MOST_DRIFT)
            weight = to_real(drift) > i ? latest[i + 1] : weight;
        HT_EACH(j, BLOCK_Y)
            sums[j][0] = fma(in_row(left + k, y + j), weight, sums[j][0]);
    }
    HT_EACH(j, BLOCK_Y)
        total += sums[j][0];
    if (any_lane(!(total - total == 0))) {
        HT_EACH(j, BLOCK_Y)
            sums[j][0] = 0;
        k = 0;
    }
}
#endif
for (; k < (LANES == 1 ? counts[x] : (int)taps); k++) {
    real weight = lanes_at(weights, k * width + x);
    HT_EACH(j, BLOCK_Y) {
#if defined(PERMUTE) && SPAN
        /* The lanes' samples lie within SPAN vectors, which is much faster than fetching each. */
        real sample = PERMUTE(in_row(left + k, y + j), offset);
        HT_EACH(part, SPAN - 1) {
            real further = PERMUTE(in_row(left + k + (part + 1) * LANES, y + j), offset);
            sample = offset >= (part + 1) * LANES ? further : sample;
        }
#else
        real sample = in_pixel(start + k, y + j);
#endif
        ADD_TAP(j, sample)
    }
}
PUT_SUMS(0);

//! [pass nearest]
return in_pixel(wholes_at(columns, x), rows[y]);
