/* Grids at any angle. A float cannot place a pixel of a large image, so a position is the sum of
 * its column's share and its row's, each an integer and a fraction of FRACTION_BITS. Both tables
 * hold the columns' x, the columns' y, the rows' x and the rows' y, one after another. */

#define ONE (1 << FRACTION_BITS)
#define SHARES(table, axis)                                                                        \
    (wholes_at(table, (axis)*width + x) + table[2 * width + (axis)*height + y])
/* The input's pixel that holds this output's centre. */
#define PIXEL(axis) (SHARES(integers, axis) + (SHARES(fractions, axis) >> FRACTION_BITS))

//! [pass fill]
whole column = PIXEL(0), row = PIXEL(1);
/* This has the sign bit of each distance to an edge. */
whole room = column | row | (limits[0] - 1 - column) | (limits[1] - 1 - row);
return to_real(room) < 0 ? splat(values[band]) : in(0, 0);

//! [pass nearest]
return in_pixel(PIXEL(0), PIXEL(1));

//! [pass interpolate]
/* sin(pi u) / (pi u) for u up to 1, by its series: it needs no division and no library call. */
#define SINC(result, u)                                                                            \
    real result = 1;                                                                               \
    _Pragma("unroll") for (int n = REAL_BITS == 32 ? 18 : 30; n > 0; n -= 2) result =              \
        fma(result, (u) * (u) * (pi_squared / (scalar)(-n * (n + 1))), splat(1))

whole starts[2];
real weights[2][TAPS];
HT_EACH(axis, 2) {
    whole fraction = SHARES(fractions, axis) - ONE / 2;
    starts[axis] = SHARES(integers, axis) + (fraction >> FRACTION_BITS) - (TAPS / 2 - 1);
    real past = to_real(fraction & (ONE - 1)) * ((scalar)1 / ONE), rest = 1 - past;
    real *weight = weights[axis];
#if TAPS == 2
    weight[0] = rest;
    weight[1] = past;
#elif TAPS == 4
    weight[0] = -0.5f * past * rest * rest;
    weight[1] = 1 + past * past * (1.5f * past - 2.5f);
    weight[2] = 1 + rest * rest * (1.5f * rest - 2.5f);
    weight[3] = -0.5f * rest * past * past;
#else
    SINC(before, past);
    SINC(after, rest);
    real total = 0;
    HT_EACH(k, TAPS) {
        /* Whole pixels further on, the sine only changes its sign. */
        int further = k < 3 ? 2 - k : k - 3;
        real near = k < 3 ? past : rest, lobe = k < 3 ? before : after, far = near + further;
        SINC(window, far * ((scalar)1 / 3));
        weight[k] = window * (further ? lobe * (further == 1 ? -near : near) / far : lobe);
        total += weight[k];
    }
    HT_EACH(k, TAPS)
        weight[k] /= total;
#endif
}
real sum = 0;
#if LANES > 1 && SLIGHT
/* In a slight turn, the lanes' windows mostly lie side by side and start in one of two rows. Whole
 * rows are then read, which is much faster than fetching each sample, and gives the same bits. */
const HT_LANES_OF(int) rows = {starts[1]};
const int left = starts[0].s0, top = min(rows.lane[0], rows.lane[LANES - 1]);
const whole lower = starts[1] - top;
if (left >= 0 && left + LANES + TAPS <= HT_FIELD(IN_WIDTH) &&
    !any_lane(((starts[0] - left - (xs - x)) | (lower & ~1)) != 0)) {
    real above = 0;
    HT_EACH(row, TAPS + 1) {
        real line = 0;
        HT_EACH(k, TAPS)
            line = fma(in_row(left + k, top + row), weights[0][k], line);
        if (row)
            sum = fma(to_real(lower) > 0 ? line : above, weights[1][row - 1], sum);
        above = line;
    }
    return sum;
}
#endif
#if TAPS > 2
#pragma nounroll
#endif
for (int row = 0; row < TAPS; row++) {
    real line = 0;
    HT_EACH(k, TAPS)
        line = fma(in_pixel(starts[0] + k, starts[1] + row), weights[0][k], line);
    sum = fma(line, weights[1][row], sum);
}
return sum;
