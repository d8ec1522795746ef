/* The passes that the core adds around those of filters. */

//! [pass copy]
return in(0, 0);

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
