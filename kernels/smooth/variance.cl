/* Point passes on samples and, as input 1, the moments of the windows around them. */

#define MEAN in_any(1, 0, 0, 0, band)
#define VARIANCE in_any(1, 0, 0, 0, BANDS + band)

//! [pass stddev]
return sqrt(VARIANCE);

//! [pass sauvola]
real threshold = MEAN * fma(splat(k), sqrt(VARIANCE) / range - 1, splat(1));
return in(0, 0) > threshold ? splat(255) : splat(0);

//! [pass lee]
real mean = MEAN, variance = VARIANCE, speckle = mean * mean / looks;
return variance > speckle ? fma(1 - speckle / variance, in(0, 0) - mean, mean) : mean;

/* Each window maps its samples by a line. */
//! [pass guided_slope]
return VARIANCE / (VARIANCE + eps);

//! [pass guided_intercept]
return eps / (VARIANCE + eps) * MEAN;

/* Inputs 1 and 2 are the means of those two over all the windows that hold the sample. */
//! [pass guided]
return fma(in_from(1, 0, 0), in(0, 0), in_from(2, 0, 0));
