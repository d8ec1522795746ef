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
