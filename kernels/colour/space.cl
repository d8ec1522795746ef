/* Colour spaces. Bands past the colours are not touched. */

#define BAND(b) in_any(0, 0, 0, 0, b)
#define ROW(matrix, n, v)                                                                          \
    fma(v[0], splat(matrix[3 * n]), fma(v[1], splat(matrix[3 * n + 1]), v[2] * matrix[3 * n + 2]))
#define RATIO(a, b) ((scalar)(a) / (scalar)(b))

/* These two are for positive normal numbers, infinity and NaN. A CPU's library spends most of its
 * time on the other cases. */
#if HT_CPU && REAL_BITS == 32
static inline real logarithm(real v)
{
    /* v is 2^exponent times a number from sqrt(1/2) to sqrt(2), where the series is short. */
    union {
        real number;
        whole bits;
    } rest = {v};
    whole exponent = ((rest.bits & 0x7fffffff) - 0x3f3504f3) >> 23;
    rest.bits = (rest.bits & 0x7fffffff) - exponent * 0x800000;
    real s = (rest.number - 1) / (rest.number + 1), series = splat(RATIO(2, 9));
#pragma unroll
    for (int n = 7; n > 0; n -= 2)
        series = fma(series, s * s, splat(RATIO(2, n)));
    return v < INFINITY ? fma(to_real(exponent), splat(M_LN2_F), s * series) : v;
}

static inline real power(real v, scalar exponent)
{
    real product = logarithm(v) * exponent, twos = nearest(product * M_LOG2E_F);
    twos = twos > 128 ? splat(128) : twos > -127 ? twos : splat(-127);
    real rest = fma(twos, splat(-M_LN2_F), product), series = splat(RATIO(1, 5040));
    int factorial = 5040;
#pragma unroll
    for (int n = 7; n > 0; n--) {
        factorial /= n;
        series = fma(series, rest, splat(RATIO(1, factorial)));
    }
    union {
        whole bits;
        real number;
    } scale = {(to_whole(twos) + 127) << 23};
    return series * scale.number;
}
#else
static inline real logarithm(real v)
{
    return log(v);
}

static inline real power(real v, scalar exponent)
{
    return pow(v, splat(exponent));
}
#endif

static inline real lab_curve(real v)
{
    real line = fma(v, splat(RATIO(841, 108)), splat(RATIO(4, 29)));
    return v > RATIO(216, 24389) ? power(v, RATIO(1, 3)) : line;
}

static inline real lab_curve_inverse(real v)
{
    return v > RATIO(6, 29) ? v * v * v : (v - RATIO(4, 29)) * RATIO(108, 841);
}

/* NaN stays NaN. */
static inline real clipped(real v, scalar highest)
{
    return v < 0 ? splat(0) : v > highest ? splat(highest) : v;
}

/* The entry of a table that starts the step in which `at` lies. Any will do for NaN. */
static inline real step_of(real at, int steps)
{
    return to_real(
        to_whole(at > 0 ? (at < (scalar)(steps - 1) ? at : splat(steps - 1)) : splat(0)));
}

//! [pass tabled]
real sample = in(0, 0);
if (band >= COLOURS)
    return sample;
return is_valid(sample) ? lookup(values, to_whole(sample)) : sample;

//! [pass decode]
if (band >= COLOURS)
    return in(0, 0);
real v = in(0, 0) / white;
real curved = power((v + RATIO(55, 1000)) * RATIO(1000, 1055), RATIO(12, 5));
return white * (v > RATIO(4045, 100000) ? curved : v * RATIO(100, 1292));

//! [pass encode]
if (band >= COLOURS)
    return in(0, 0);
real v = in(0, 0) / white;
real curved = power(v, RATIO(5, 12)) * RATIO(1055, 1000) - RATIO(55, 1000);
return white * (v > RATIO(31308, 10000000) ? curved : v * RATIO(1292, 100));

//! [pass to_lab]
real rgb[3] = {BAND(0), BAND(1), BAND(2)};
real fx = lab_curve(ROW(matrix, 0, rgb)), fy = lab_curve(ROW(matrix, 1, rgb));
real fz = lab_curve(ROW(matrix, 2, rgb));
real a = (fx - fy) * (500 * chroma), b = (fy - fz) * (200 * chroma);
put_band(0, (116 * fy - 16) * lightness);
put_band(1, a + neutral);
put_band(2, b + neutral);
for (int each = 3; each < BANDS; each++)
    put_band(each, BAND(each));

//! [pass from_lab]
if (band >= 3)
    return in(0, 0);
real a = BAND(1) - neutral, b = BAND(2) - neutral;
real fy = (BAND(0) / lightness + 16) * RATIO(1, 116);
real xyz[3] = {lab_curve_inverse(fy + a / (500 * chroma)), lab_curve_inverse(fy),
               lab_curve_inverse(fy - b / (200 * chroma))};
real colour = ROW(matrix, band, xyz);
return CLIP ? clipped(colour, white) : colour;

//! [pass from_cmyk]
return band >= 3 ? BAND(band + 1) : (white - BAND(band)) * (white - BAND(3)) / white;

//! [pass curves]
if (band >= COLOURS)
    return in(0, 0);
int curve = CURVES > 1 ? band : 0;
real at = in(0, 0) * (STEPS / white), start = step_of(at, STEPS);
whole index = to_whole(start) + curve * (STEPS + 1);
real low = lookup(curves, index), high = lookup(curves, index + 1);
real light = fma(at - start, high - low, low);
if (any_lane(at > STEPS))
    light = at > STEPS ? power(at / STEPS, powers[curve]) * high : light;
return light * white;

//! [pass primaries]
if (band >= 3)
    return in(0, 0);
real rgb[3] = {BAND(0), BAND(1), BAND(2)}, colour = ROW(matrix, band, rgb);
return CLIP ? clipped(colour, white) : colour;

//! [pass table]
/* Interpolates in a simplex: from the cell's first corner, one step along each axis, in the order
 * of how far the sample lies along it. */
real shares[AXES], strides[AXES], corner = 0;
int stride = 3;
HT_EACH(axis, AXES) {
    real at = clipped(BAND(axis) / white, 1);
    at = (AXES == 3 ? sqrt(at) : at) * (NODES - 1);
    real start = step_of(at, NODES - 1);
    shares[axis] = at - start;
    strides[axis] = splat(stride);
    corner += start * strides[axis];
    stride *= NODES;
}
HT_EACH(lap, AXES - 1)
    HT_EACH(i, AXES - 1) {
        real a = shares[i], b = shares[i + 1], of_a = strides[i], of_b = strides[i + 1];
        shares[i] = a < b ? b : a, shares[i + 1] = a < b ? a : b;
        strides[i] = a < b ? of_b : of_a, strides[i + 1] = a < b ? of_a : of_b;
    }
real xyz[3];
HT_EACH(each, 3) {
    real at = corner + (scalar)each, last = lookup(roots, to_whole(at)), root = last;
    for (int axis = 0; axis < AXES; axis++) {
        at += strides[axis];
        real next = lookup(roots, to_whole(at));
        root = fma(shares[axis], next - last, root);
        last = next;
    }
    xyz[each] = lab_curve_inverse(root);
}
HT_EACH(each, 3) {
    real colour = ROW(matrix, each, xyz);
    put_band(each, CLIP ? clipped(colour, white) : colour);
}
for (int each = 3; each < BANDS; each++)
    put_band(each, BAND(each + AXES - 3));

//! [pass brightness]
#if ALPHA >= 0
if (band == 1)
    return BAND(ALPHA);
#endif
real most = 0;
for (int each = 0; each < COLOURS; each++)
    most = each == ALPHA ? most : greater(most, BAND(each));
return most >= FLT_MIN && most <= FLT_MAX ? logarithm(most) : INVALID;

//! [pass gain]
return in(0, 0) * (band == ALPHA ? alpha_gain : gain);

//! [pass tone_map]
/* Reinhard's curve, which reaches 1 at `peak`. */
if (band >= COLOURS)
    return in(0, 0);
real v = clipped(in(0, 0) * exposure, peak);
return v * (1 + v / peak / peak) / (1 + v);

//! [pass stains]
real density[3];
HT_EACH(each, 3) {
    real light = BAND(each) / background[each];
    density[each] = logarithm(light < darkest ? splat(darkest) : light);
}
HT_EACH(each, 3) {
    real amount = ROW(matrix, each, density);
    put_band(each, amount <= 0 ? splat(0) : amount);
}
#if ALPHA >= 0
put_band(3, BAND(ALPHA) / white);
#endif
