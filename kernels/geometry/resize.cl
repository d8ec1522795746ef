/* Resizing along one axis. Output i weighs counts[i] samples from starts[i] on, and tap k of it has
 * the weight weights[k * size + i]. */

#define EACH(k, count) _Pragma("unroll") for (int k = 0; k < (count); k++)

/* A LONG sum is made in runs, so that small terms are not lost beside a large total. What rounding
 * leaves of one run starts the next. */
#define START_SUMS(count)                                                                          \
    real sums[count], earlier[count];                                                              \
    EACH(i, count) sums[i] = earlier[i] = 0
#define END_RUN(count, tap)                                                                        \
    if (LONG && (tap) % 256 == 255)                                                                \
        EACH(i, count) {                                                                           \
            real total = earlier[i] + sums[i];                                                     \
            sums[i] -= total - earlier[i];                                                         \
            earlier[i] = total;                                                                    \
        }
#define TOTAL(i) (LONG ? earlier[i] + sums[i] : sums[i])

//! [pass down]
const int across = BLOCK_X / LANES, start = starts[y], count = counts[y];
START_SUMS(BLOCK_X / LANES);
for (int k = 0; k < count; k++) {
    real weight = splat(weights[k * height + y]);
    EACH(i, across) sums[i] = fma(in_row(x + i * LANES, start + k), weight, sums[i]);
    END_RUN(across, k);
}
EACH(i, across) put(i *LANES, 0, TOTAL(i));

//! [pass across]
const whole start = wholes_at(starts, x);
const real count = lanes_at(counts, x);
/* The lanes' samples lie within SPAN vectors, unless that is 0. To load and shuffle them is several
 * times as fast as to fetch each sample, but only with a compiler that lets vectors be indexed. */
#define SHUFFLES (HT_POCL && LANES > 1 && SPAN)
#if SHUFFLES
const int left = start[0];
const whole lane = (start - left) & (LANES - 1);
const real offset = to_real(start - left);
#endif
START_SUMS(BLOCK_Y);
for (int k = 0; k < (LANES == 1 ? counts[x] : (int)taps); k++) {
    real weight = lanes_at(weights, k * width + x);
    EACH(i, BLOCK_Y)
    {
#if SHUFFLES
        real sample = 0;
        EACH(part, SPAN)
        {
            real near = in_row(left + k + part * LANES, y + i), picked = 0;
            EACH(j, LANES) picked[j] = near[lane[j]];
            sample = part == 0 ? picked : offset >= part * LANES ? picked : sample;
        }
#else
        real sample = in_pixel(start + k, y + i);
#endif
        /* A weight of 0 would not silence a sample that is infinite, or not in memory. */
        sums[i] = splat(k) < count ? fma(sample, weight, sums[i]) : sums[i];
    }
    END_RUN(BLOCK_Y, k);
}
EACH(i, BLOCK_Y) put(0, i, TOTAL(i));

//! [pass nearest]
return in_pixel(wholes_at(columns, x), rows[y]);
