/* Folds, and the passes that finish them. Of several states, the first counts valid samples. */

#define COUNTED(count, result) ((count) > 0 ? (result) : INVALID)

//! [pass max]
state[0] = first ? in(0, 0) : greater(state[0], in(0, 0));

//! [pass min]
state[0] = first ? in(0, 0) : lesser(state[0], in(0, 0));

/* State 2 collects what each addition rounds away, by Knuth's two-sum. */
//! [pass sum]
real sample = in(0, 0), term = is_valid(sample) ? sample : splat(0), sum = state[1] + term;
#if !EXACT
real taken = sum - state[1];
state[2] += (state[1] - (sum - taken)) + (term - taken);
#endif
state[0] += is_valid(sample) ? splat(1) : splat(0);
state[1] = sum;

//! [pass total]
real count = in(0, 0), sum = in_any(0, 0, 0, 0, BANDS + band);
#if !EXACT
sum = fabs(sum) < INFINITY ? sum + in_any(0, 0, 0, 0, 2 * BANDS + band) : sum;
#endif
if (MEAN || band == ALPHA)
    sum /= count;
return COUNTED(count, sum);

/* Welford's mean and sum of squares, of each sample's distance from the first valid one: a mean
 * near a large value would be too coarse for a small spread. */
//! [pass moments]
real sample = in(0, 0), origin = state[0] > 0 ? state[1] : sample;
real count = state[0] + 1, offset = sample - origin, change = offset - state[2];
real mean = state[2] + change / count, squares = fma(change, offset - mean, state[3]);
state[0] = is_valid(sample) ? count : state[0];
state[1] = origin;
state[2] = is_valid(sample) ? mean : state[2];
state[3] = is_valid(sample) ? squares : state[3];

//! [pass deviation]
real count = in(0, 0);
if (band == ALPHA)
    return COUNTED(count, in_any(0, 0, 0, 0, BANDS + band) + in_any(0, 0, 0, 0, 2 * BANDS + band));
return COUNTED(count, sqrt(in_any(0, 0, 0, 0, 3 * BANDS + band) / count));

/* Halves the range of values that holds the rank, and moves its ends in to samples, so that each
 * round drops at least one. `ranks` and `fractions` say where the percentile lies, for each count
 * of valid samples. */
//! [pass percentile]
#define ACROSS (BLOCK_X / LANES)
#define SAMPLE(k, plane)                                                                           \
    ht_voxel_row(x + (k)*LANES, y, IN_TIME ? z : (plane), IN_TIME ? (plane) : t)
#define ONE_IF(condition) ((condition) ? splat(1) : splat(0))
#define FINITE(v) lesser(greater(v, splat(-FLT_MAX)), splat(FLT_MAX))
real low[ACROSS], high[ACROSS], valid[ACROSS], rank[ACROSS];
real middle[ACROSS], below[ACROSS], above[ACROSS], count[ACROSS];
HT_EACH(k, ACROSS)
    low[k] = REAL_HIGHEST, high[k] = REAL_LOWEST, valid[k] = 0;
for (int plane = 0; plane < (int)planes; plane++)
    HT_EACH(k, ACROSS) {
        const real sample = SAMPLE(k, plane);
        low[k] = sample < low[k] ? sample : low[k];
        high[k] = sample > high[k] ? sample : high[k];
        valid[k] += ONE_IF(is_valid(sample));
    }
HT_EACH(k, ACROSS)
    rank[k] = lookup(ranks, to_whole(valid[k]));

/* The last round finds the range closed. It counts the samples up to it, and finds the next. */
for (int is_open = 1; is_open;) {
    is_open = 0;
    HT_EACH(k, ACROSS) {
        is_open |= any_lane(low[k] < high[k]);
        middle[k] = FINITE(low[k]) / 2 + FINITE(high[k]) / 2;
        middle[k] = middle[k] > low[k] && middle[k] < high[k] ? middle[k] : low[k];
        below[k] = low[k], above[k] = REAL_HIGHEST, count[k] = 0;
    }
    for (int plane = 0; plane < (int)planes; plane++)
        HT_EACH(k, ACROSS) {
            const real sample = SAMPLE(k, plane);
            const real left = sample <= middle[k] ? sample : below[k];
            const real right = sample > middle[k] ? sample : above[k];
            count[k] += ONE_IF(sample <= middle[k]);
            below[k] = left > below[k] ? left : below[k];
            above[k] = right < above[k] ? right : above[k];
        }
    HT_EACH(k, ACROSS) {
        high[k] = count[k] > rank[k] ? below[k] : high[k];
        low[k] = count[k] > rank[k] ? low[k] : above[k];
    }
}
HT_EACH(k, ACROSS) {
    const real fraction = lookup(fractions, to_whole(valid[k]));
    const real between = fma(above[k], fraction, low[k] * (1 - fraction));
    put(k * LANES, 0,
        COUNTED(valid[k], (fraction > 0 && count[k] <= rank[k] + 1 ? between : low[k]) + 0));
}
