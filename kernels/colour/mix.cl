/* Arithmetic across the bands of a pixel. An invalid sample passes through it by itself. */

#define BAND(n, b) in_any(n, 0, 0, 0, b)

//! [pass mix]
real sum = offsets[band];
#pragma unroll 4
for (int each = 0; each < IN_BANDS; each++) {
    scalar weight = weights[band * IN_BANDS + each];
    real more = fma(BAND(0, each), splat(weight), sum);
    sum = MAY_BE_INVALID && weight == 0 ? sum : more;
}
return sum;

//! [pass ndi]
real a = BAND(0, chosen[0]), b = BAND(SECOND, chosen[1]);
#if ALPHA >= 0
a = BAND(0, ALPHA) == 0 ? INVALID : a;
#endif
return a + b == 0 ? INVALID : (a - b) / (a + b);

//! [pass brovey]
real pan = BAND(1, 0), estimate = in_from(2, 0, 0);
return in(0, 0) * (estimate == 0 && is_valid(pan) ? splat(0) : pan / estimate);
