/* Each frame is moved by a shift of its own. Along an axis, pixel i of frame t is a weighted sum of
 * TAPS samples that start at i + starts[2 t + axis]. `covered` has the first and the last pixel
 * that lie inside the input, for each frame and axis. */

#define FROM(column, row)                                                                          \
    ((column) >= 0 && (column) + LANES <= *columns ? in_row(column, row)                           \
                                                   : in_pixel(xs - x + (column), row))

//! [pass nearest]
return FROM(x + starts[2 * t], y + starts[2 * t + 1]);

/* A tap of no weight is skipped, so that a whole shift keeps every sample as it is. */
//! [pass interpolate]
const int left = x + starts[2 * t], top = y + starts[2 * t + 1];
real sum = 0;
for (int row = 0; row < TAPS; row++) {
    const scalar down = weights[(2 * t + 1) * TAPS + row];
    if (down == 0)
        continue;
    real line = 0;
    HT_EACH(k, TAPS) {
        const scalar across = weights[2 * t * TAPS + k];
        if (across != 0)
            line = fma(FROM(left + k, top + row), splat(across), line);
    }
    sum = fma(line, splat(down), sum);
}
return sum;

//! [pass margin]
global const int *ends = covered + 4 * t;
/* This has the sign bit of each distance to an end. */
const whole room = (xs - ends[0]) | (ends[1] - xs) | (y - ends[2]) | (ends[3] - y);
return to_real(room) < 0 ? splat(values[band]) : in(0, 0);
