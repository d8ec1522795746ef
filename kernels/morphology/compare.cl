/* The image against a filtered copy of it, which is the second input. */

//! [pass hat]
real sample = in(0, 0), smooth = in_from(1, 0, 0);
return band == ALPHA ? sample : BLACK ? smooth - sample : sample - smooth;

//! [pass maxima]
real sample = in(0, 0);
real mark = sample == in_from(1, 0, 0) && !(sample <= threshold) ? splat(255) : splat(0);
return is_valid(sample) ? mark : INVALID;
