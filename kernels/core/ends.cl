/* The passes between a file's samples and a pipeline's. */

/* ---- From a file's samples to a pipeline's ---- */

//! [pass nodata]
real sample = in(0, 0);
#if RANGE
return band == ALPHA                                       ? sample
       : fabs(sample) >= lowest && fabs(sample) <= highest ? INVALID
                                                           : sample;
#else
return band == ALPHA ? sample : sample == lowest ? INVALID : sample;
#endif

//! [pass nodata_pixel]
real result = INVALID;
for (int each = 0; each < IN_BANDS; each++)
    result = in_any(0, 0, 0, 0, each) == values[each] ? result : in(0, 0);
return result;

//! [pass mask]
return in_from(1, 0, 0) == 0 ? INVALID : in(0, 0);

/* The scale and the offset each come in two parts, and every rounding error is carried along. So
 * the count 3000 with a scale of 0.0001 is the very float that a user types as 0.3. */
//! [pass unpack]
real sample = in(0, 0), scale = scales[band], offset = offsets[band];
real product = sample * scale, sum = product + offset, taken = sum - product;
real errors = fma(sample, scale, -product) + ((product - (sum - taken)) + (offset - taken));
real value =
    sum + (errors + fma(sample, splat(scales[BANDS + band]), splat(offsets[BANDS + band])));
value = fabs(value) < fabs(offset) * 1e-12f ? splat(0) : value;
return fabs(sum) < INFINITY ? value : sum;

/* An earlier step may have left fractions, so this interpolates between the curve's entries. */
//! [pass unpack_curve]
real sample = in(0, 0);
if (counts[band] == 0)
    return sample;
real place = lesser(greater(sample, splat(0)), splat(counts[band] - 1)), below = floor(place);
real low = lookup(values, to_whole(below) + starts[band]);
real high = lookup(values, to_whole(ceil(place)) + starts[band]);
return is_valid(sample) ? (place == below ? low : fma(high - low, place - below, low)) : sample;

//! [pass pack]
return (in(0, 0) - offsets[band]) / scales[band];

//! [pass orient]
return in_pixel(map[0] + xs * map[1] + y * map[2], map[3] + xs * map[4] + y * map[5]);

/* ---- From a pipeline's samples to a file's ---- */

//! [pass encode]
real sample = in(0, 0);
#if RESCALE
sample *= gain;
#endif
#if BIT
real stored = sample != 0 ? splat(1) : splat(0);
#else
real stored = sample > lowest ? sample : splat(lowest);
stored = stored < highest ? stored : splat(highest);
#if INTEGER_BYTES && INTEGER_BYTES <= 2 && REAL_BITS == 32
/* The addition rounds, and leaves the integer in the lowest bits, which is where the store takes it
 * from. So neither of these conversions is left in the machine code. */
stored = to_real(HT_VECTOR(as_int)(stored + 0x1.8p23f) - as_int(0x1.8p23f));
#elif INTEGER_BYTES
stored = nearest(stored);
#else
stored = fabs(sample) < INFINITY ? stored : sample;
#endif
#endif
#if AVOID
if (band != ALPHA)
    stored = fabs(stored - fill) <= reach ? (sample < fill ? splat(below) : splat(above)) : stored;
#endif
#if MAY_BE_INVALID
stored = is_valid(sample) ? stored : splat(fill);
#endif
return stored;

//! [pass validity]
real valid = 255;
for (int each = 0; each < IN_BANDS; each++)
    valid = is_valid(in_any(0, 0, 0, 0, each)) ? valid : splat(0);
return valid;

//! [pass sample_validity]
return is_valid(in(0, 0)) ? splat(255) : splat(0);

//! [pass saturation]
real sample = in(0, 0) * gain;
return sample < lowest || sample >= highest ? splat(1) : splat(0);
