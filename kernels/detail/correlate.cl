/* A correlation with a list of taps, which leaves out weights of zero. The first RUNS entries of
 * `places` each start RUN taps down a column, which share their reads; SINGLES more follow. A DENSE
 * matrix is a run for each column, so its places are known here. The bands take turns among SETS of
 * weights. */

#define ADD_RUN(entry, length, first_weight)                                                       \
    {                                                                                              \
        int dx = DENSE ? (entry)-LEFT : places[3 * (entry)];                                       \
        int dy = DENSE ? -TOP : places[3 * (entry) + 1], dz = DENSE ? 0 : places[3 * (entry) + 2]; \
        HT_EACH(row, BLOCK_Y + (length)-1) {                                                       \
            real sample = in_any(0, dx, dy + row, dz, band);                                       \
            HT_EACH(i, length)                                                                     \
                if (row >= i && row - i < BLOCK_Y)                                                 \
                    sums[row - i] = fma(                                                           \
                        sample,                                                                    \
                        splat(weights[band % SETS * (RUNS * RUN + SINGLES) + (first_weight) + i]), \
                        sums[row - i]);                                                            \
        }                                                                                          \
    }
/* Adding in batches keeps the rounding error of a large matrix small. */
#define BATCH 64
#define ADD_ALL(count, first_entry, length, first_weight)                                          \
    for (int start = 0; start < (count); start += BATCH) {                                         \
        real sums[BLOCK_Y] = {0};                                                                  \
        int end = start + BATCH < (count) ? start + BATCH : (count);                               \
        _Pragma("nounroll") for (int n = start; n < end; n++)                                      \
            ADD_RUN((first_entry) + n, length, (first_weight) + n * (length));                     \
        HT_EACH(k, BLOCK_Y)                                                                        \
            totals[k] += sums[k];                                                                  \
    }

/* Multiplying is quicker, but gives the same bits only for a power of two. */
#define DIVIDE(sum) (BINARY ? (sum) * (1 / divisor) : (sum) / divisor)

//! [pass correlate]
#if DENSE && RUNS * RUN <= 25
real sums[BLOCK_Y] = {0};
HT_EACH(n, RUNS)
    ADD_RUN(n, RUN, (n * RUN));
HT_EACH(k, BLOCK_Y)
    put(0, k, DIVIDE(sums[k]));
#else
real totals[BLOCK_Y] = {0};
ADD_ALL(RUNS, 0, RUN, 0);
ADD_ALL(SINGLES, RUNS, 1, (RUNS * RUN));
HT_EACH(k, BLOCK_Y)
    put(0, k, DIVIDE(totals[k]));
#endif
