/* Colours that are multiplied by alpha, as they were before. */
real alpha = in_any(0, 0, 0, 0, ALPHA);
return band == ALPHA ? alpha : alpha == 0 ? splat(0) : in(0, 0) * white / alpha;
