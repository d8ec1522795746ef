/* The passes that the core adds around those of filters. */

//! [pass copy]
return in(0, 0);

/* ---- From a file's samples to a pipeline's ---- */

//! [pass nodata]
real sample = in(0, 0);
return band == ALPHA ? sample : sample == nodata ? INVALID : sample;

//! [pass mask]
return in_from(1, 0, 0) == 0 ? INVALID : in(0, 0);

//! [pass unscale]
return fma(in(0, 0), splat(scales[band]), splat(offsets[band]));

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
#if INTEGER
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

//! [pass saturation]
real sample = in(0, 0) * gain;
return sample < lowest || sample >= highest ? splat(1) : splat(0);

/* ---- Alpha ---- */

//! [pass premultiply]
return band == ALPHA ? in(0, 0) : in(0, 0) * in_any(0, 0, 0, 0, ALPHA) * unit;

//! [pass unpremultiply]
real alpha = in_any(0, 0, 0, 0, ALPHA) * unit;
real sample = in(0, 0);
return band == ALPHA ? sample : alpha > 0 ? sample / alpha : is_valid(sample) ? splat(0) : sample;

//! [pass visible]
return band == ALPHA ? in(0, 0) : in_any(0, 0, 0, 0, ALPHA) <= 0 ? INVALID : in(0, 0);

//! [pass keep_alpha]
return band == ALPHA ? in_from(1, 0, 0) * gain : in(0, 0);

/* ---- Invalid samples ---- */

/* A linear filter runs on three groups of bands: the samples with 0 for an invalid one, 1 for each
 * invalid one, and 1 for each valid one. Either of the last two would do in exact arithmetic. With
 * both, the weight of a few valid samples is accurate, and where none is missing the correction is
 * exactly nothing, which gives the bits of a tile that has no invalid sample. */
//! [pass split]
real sample = in_any(0, 0, 0, 0, band % IN_BANDS);
int group = band / IN_BANDS;
return is_valid(sample) ? (group == 0 ? sample : splat(group - 1)) : splat(group == 1);

//! [pass renormalise]
real sum = in(0, 0);
real missing = in_any(0, 0, 0, 0, BANDS + band), present = in_any(0, 0, 0, 0, 2 * BANDS + band);
real result = missing == 0 ? sum : sum * ((present + missing) / present);
#if RESAMPLED
return present >= missing || missing == 0 ? result : INVALID;
#else
return is_valid(in_from(1, 0, 0)) ? result : INVALID;
#endif

//! [pass recentre]
real sum = in(0, 0), missing = in_any(0, 0, 0, 0, BANDS + band), centre = in_from(1, 0, 0);
return is_valid(centre) ? (missing == 0 ? sum : fma(centre, missing, sum)) : INVALID;

//! [pass restore]
return is_valid(in_from(1, 0, 0)) ? in(0, 0) : INVALID;
