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

//! [pass foreground]
return !is_valid(in(0, 0)) ? splat(HOLE) : in(0, 0) != 0 ? splat(1) : splat(0);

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

/* ---- Resampling beside invalid or transparent samples ---- */

/* Limits input 1, the result, to the range of the visible samples in its window of input 0. It goes
 * outwards ring by ring, and most lanes are settled by the first few. `wanted` is the result in the
 * units of those samples, and invalid in a lane that is settled. See plan/bound.h. */
//! [pass bound]
#define ROW_HERE (ROW_AXIS == 1 ? y : ROW_AXIS == 2 ? z : t)
#if ROW_AXIS == 1
#define READ(b) HT_PASS(pixel)(HT_ARGUMENTS, column, row, z, b)
#else
#define READ(b)                                                                                    \
    HT_PASS(voxel)                                                                                 \
    (HT_ARGUMENTS, column, (whole)(y), ROW_AXIS == 2 ? row : (whole)(z),                           \
     ROW_AXIS == 3 ? row : (whole)(t), b)
#endif
#define WINDOW_END(axis, end)                                                                      \
    HT_CONVERT(int, (HT_CONVERT(long, xs) * windows[5 * (axis) + 2] +                              \
                     (ROW_HERE * windows[5 * (axis) + 3] + windows[5 * (axis) + (end)])) >>        \
                        FRACTION_BITS)
const real result = in_from(1, 0, 0);
const int is_colour = ALPHA >= 0 && band != ALPHA;
const real opacity = is_colour ? in_any(1, 0, 0, 0, ALPHA) / white : splat(1);
const real scale = PREMULTIPLIED ? lesser(opacity, splat(1)) : splat(1);
real wanted = fabs(opacity - 1) > 1e-4f ? result : INVALID;
#if RENORMALISED
wanted = in_any(2, 0, 0, 0, BANDS + band) != 0 ? result : wanted;
#endif
wanted = opacity > 0 ? wanted / scale : INVALID;
if (!any_lane(is_valid(wanted)))
    return result;

const whole left = WINDOW_END(0, 0), right = WINDOW_END(0, 1);
const whole top = WINDOW_END(1, 0), bottom = WINDOW_END(1, 1);
const int reach_x = (int)windows[4], reach_y = (int)windows[9];
const real rounding = fabs(wanted) * 1e-5f;
real low = INFINITY, high = -INFINITY;
for (int ring = 0; ring <= max(reach_x, reach_y) && any_lane(is_valid(wanted)); ring++) {
    for (int dy = -min(ring, reach_y); dy <= min(ring, reach_y); dy++) {
        const int across = dy == ring || dy == -ring, most = min(ring, reach_x);
        for (int dx = -most; dx <= most && (across || ring <= reach_x);
             dx += across ? 1 : 2 * ring) {
            whole column = left + ((right - left) >> 1) + dx,
                  row = top + ((bottom - top) >> 1) + dy;
            column = HT_CLAMP(column, left, right);
            row = HT_CLAMP(row, top, bottom);
            real sample = READ(band);
            if (is_colour) {
                real alpha = READ(ALPHA);
                sample = alpha > 0 ? (PREMULTIPLIED ? sample * white / alpha : sample) : INVALID;
            }
            low = sample < low ? sample : low;
            high = sample > high ? sample : high;
        }
    }
    wanted = wanted + rounding >= low && wanted - rounding <= high ? INVALID : wanted;
}
return low > high ? result : wanted<low ? low * scale : wanted> high ? high *scale : result;
