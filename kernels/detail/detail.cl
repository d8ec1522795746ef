/* The passes that combine what linear filters have made. Input 0 is the step's own. */

//! [pass scale]
return fma(in_from(RESULT, 0, 0), splat(gain), splat(offset));

//! [pass unsharp]
real sample = in(0, 0), detail = sample - in_from(1, 0, 0);
return fabs(detail) < threshold ? sample : fma(splat(amount), detail, sample);

//! [pass sobel]
#define ACROSS(dy) (in(1, dy) - in(-1, dy))
#define DOWN(dx) (in(dx, 1) - in(dx, -1))
real across = fma(splat(2), ACROSS(0), ACROSS(-1) + ACROSS(1));
real down = fma(splat(2), DOWN(0), DOWN(-1) + DOWN(1));
return sqrt(fma(across, across, down *down));

//! [pass log]
#if AXES == 4
return in_from(1, 0, 0) + in_from(2, 0, 0) + in_from(3, 0, 0) + in_from(4, 0, 0);
#elif AXES == 3
return in_from(1, 0, 0) + in_from(2, 0, 0) + in_from(3, 0, 0);
#else
return in_from(1, 0, 0) + in_from(2, 0, 0);
#endif

//! [pass dog]
return in_from(1, 0, 0) - in_from(2, 0, 0);

/* The larger eigenvalue of the Hessian, after the gains have scaled it and chosen its sign. */
//! [pass ridges]
real xx = in_from(1, 0, 0) * gain_xx, yy = in_from(2, 0, 0) * gain_yy,
     xy = in_from(3, 0, 0) * gain_xy;
real spread = (xx - yy) * 0.5f;
real larger = (xx + yy) * 0.5f + sqrt(fma(spread, spread, xy *xy));
return larger < 0 ? splat(0) : larger;

/* ---- Richardson and Lucy. Estimates below 1e-30 count as 0, before they turn denormal. ---- */

//! [pass flat]
return is_valid(in(0, 0)) ? splat(1) : INVALID;

/* The first ratio, where a flat estimate stays flat when it is blurred. */
//! [pass positive]
return in(0, 0) < 0 ? splat(0) : in(0, 0);

/* In the dark, Fourier transforms leave noise that may lie very near 0. So the expected light is
 * taken to be at least a `least` part of what was observed, which is far less than it can really
 * be. */
//! [pass ratio]
real observed = in(0, 0), expected = in_from(1, 0, 0), lowest = observed * least;
return observed > 0 && expected > 1e-30f ? observed / (expected < lowest ? lowest : expected)
                                         : splat(0);

//! [pass update]
real estimate = in_from(1, 0, 0) * in_from(2, 0, 0);
return estimate < 1e-30f ? splat(0) : estimate;
