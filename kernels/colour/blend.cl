/* The blend modes of the W3C's Compositing and Blending, on samples from 0 to 1. */

#define DATA_BAND(nth, count, alpha) (count == 1 ? 0 : nth + (alpha >= 0 && nth >= alpha))

static inline real screen(real base, real top)
{
    return base + top - base * top;
}

static inline real hard_light(real base, real top)
{
    return top <= 0.5f ? base * 2 * top : screen(base, 2 * top - 1);
}

static inline real soft_light(real base, real top)
{
    real lifted = base <= 0.25f ? ((16 * base - 12) * base + 4) * base : sqrt(base);
    return base + (2 * top - 1) * (top <= 0.5f ? base * (1 - base) : lifted - base);
}

/* In the order of the choices of `mode`. */
static inline real combine(real base, real top)
{
    switch (MODE) {
    case 0: return top;
    case 1: return base * top;
    case 2: return screen(base, top);
    case 3: return hard_light(top, base);
    case 4: return soft_light(base, top);
    case 5: return hard_light(base, top);
    case 6: return lesser(base, top);
    case 7: return greater(base, top);
    case 8: return base + top;
    case 9: return base - top;
    case 10: return fabs(base - top);
    default: return top == 0 && is_valid(base) ? splat(1) : base / top;
    }
}

//! [pass blend]
int nth = band - (ALPHA >= 0 && band >= ALPHA);
real base = in_any(0, 0, 0, 0, DATA_BAND(nth, BASE_BANDS, BASE_ALPHA)) * base_unit;
real top = in_any(1, 0, 0, 0, DATA_BAND(nth, TOP_BANDS, TOP_ALPHA)) * top_unit;
real cover = opacity;
#if TOP_ALPHA >= 0
real top_alpha = in_any(1, 0, 0, 0, TOP_ALPHA) * top_unit;
cover *= top_alpha;
if (TOP_PREMULTIPLIED)
    top = top_alpha == 0 ? top : top / top_alpha;
#endif

#if ALPHA >= 0
real base_alpha = in_any(0, 0, 0, 0, BASE_ALPHA) * base_unit, alpha = screen(base_alpha, cover);
if (band == ALPHA)
    return alpha * white;
if (BASE_PREMULTIPLIED)
    base = base_alpha == 0 ? base : base / base_alpha;
real mixed = (1 - base_alpha) * top + base_alpha * combine(base, top);
real result = (1 - cover) * base_alpha * base + cover * mixed;
if (!BASE_PREMULTIPLIED)
    result = alpha == 0 ? result : result / alpha;
#else
real result = (1 - cover) * base + cover * combine(base, top);
#endif
return is_valid(top) ? result * white : INVALID;
