/* Means that leave out invalid samples. Where there is no valid one, 0 / 0 is invalid too. */

#define TERM(sample) (is_valid(sample) ? sample : splat(0))
#define COUNT(sample) (is_valid(sample) ? splat(1) : splat(0))

//! [pass shrink]
real sum = 0, count = 0;
for (int row = 0; row < DOWN; row++)
    HT_EACH(k, ACROSS) {
        const real sample = in_pixel(xs * ACROSS + k, y * DOWN + row);
        sum += TERM(sample);
        count += COUNT(sample);
    }
return sum / count;

//! [pass band]
return in_any(0, 0, 0, 0, CHOSEN);

//! [pass sum]
const real sample = in(0, 0);
state[0] += COUNT(sample);
state[1] += TERM(sample);

//! [pass mean]
return in_any(0, 0, 0, 0, BANDS + band) / in(0, 0);

//! [pass others]
const real own = in(0, 0), count = in_from(1, 0, 0) - COUNT(own);
return count > 0 ? (in_any(1, 0, 0, 0, BANDS + band) - TERM(own)) / count : INVALID;
