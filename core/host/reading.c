/* Each pair of types has a loop of its own, over runs of a fixed length, which compilers vectorise.
 */
#include "host/reading.h"

ht_type ht_reading_type(ht_reading as)
{
    return as == HT_AS_MASK     ? HT_UINT8
           : as == HT_AS_LABELS ? HT_UINT32
           : as == HT_AS_FLOAT  ? HT_FLOAT32
                                : HT_FLOAT64;
}

double ht_reading_blank(ht_reading as)
{
    return as == HT_AS_MASK ? HT_MASK_INVALID : as == HT_AS_LABELS ? 0 : NAN;
}

bool ht_reading_is_plain(ht_reading as, ht_type stored, const ht_hole_rule *holes)
{
    bool needs_no_change = isnan(holes->range[0]) || (as == HT_AS_LABELS && holes->range[0] == 0);
    return as != HT_AS_MASK && stored == ht_reading_type(as) && needs_no_change;
}

static bool is_label(double sample)
{
    return sample >= 0 && sample <= UINT32_MAX && sample == (uint32_t)sample;
}

/* `hole` tells of the sample `v` of type T, and `result` makes one of type R from the two. */
#define CONVERT(T, R, hole, result)                                                                \
    for (int64_t run = 0; run < count; run += HT_READING_GRAIN)                                    \
        for (int k = 0; k < HT_READING_GRAIN; k++) {                                               \
            const T v = ((const T *)from)[run + k];                                                \
            const bool invalid = (hole);                                                           \
            ((R *)to)[run + k] = (R)(result);                                                      \
        }

/* Adding -0 changes no value, and unlike a conversion under a condition it can be vectorised. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define CONVERT_ANY(T, hole)                                                                       \
    if (as == HT_AS_MASK)                                                                          \
        CONVERT(T, uint8_t, hole, invalid ? HT_MASK_INVALID : v != 0)                              \
    else if (as == HT_AS_LABELS)                                                                   \
        CONVERT(T, uint32_t, hole, invalid ? 0 : v)                                                \
    else if (as == HT_AS_FLOAT)                                                                    \
        CONVERT(T, float, hole, (float)v + (invalid ? NAN : -0.0F))                                \
    else                                                                                           \
        CONVERT(T, double, hole, (double)v + (invalid ? NAN : -0.0))

#define FROM_INTEGERS(name, T)                                                                     \
    static void name(ht_reading as, void *restrict to, const void *restrict from, int64_t count,   \
                     const ht_hole_rule *holes)                                                    \
    {                                                                                              \
        const bool has_marker = !isnan(holes->range[0]);                                           \
        const T marker = has_marker ? (T)holes->range[0] : 0;                                      \
        CONVERT_ANY(T, has_marker &(v == marker))                                                  \
    }

/* A range of magnitudes is that range and its mirror image. */
#define FROM_FLOATS(name, T)                                                                       \
    static void name(ht_reading as, void *restrict to, const void *restrict from, int64_t count,   \
                     const ht_hole_rule *holes)                                                    \
    {                                                                                              \
        const T low = (T)holes->range[0], high = (T)holes->range[1];                               \
        const T mirrored_low = holes->by_magnitude ? -high : low;                                  \
        const T mirrored_high = holes->by_magnitude ? -low : high;                                 \
        CONVERT_ANY(T, (v != v) | ((v >= low) & (v <= high)) |                                     \
                           ((v >= mirrored_low) & (v <= mirrored_high)))                           \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

FROM_INTEGERS(from_uint8, uint8_t)
FROM_INTEGERS(from_int8, int8_t) /* NOLINT(bugprone-signed-char-misuse,cert-str34-c) */
FROM_INTEGERS(from_uint16, uint16_t)
FROM_INTEGERS(from_int16, int16_t)
FROM_INTEGERS(from_uint32, uint32_t)
FROM_INTEGERS(from_int32, int32_t)
FROM_FLOATS(from_float32, float)
FROM_FLOATS(from_float64, double)

/* For the types that are seldom met. */
static void from_any(ht_reading as, char *to, ht_type stored, const char *from, int64_t count,
                     const ht_hole_rule *holes)
{
    const ht_type type = ht_reading_type(as);
    for (int64_t i = 0; i < count; i++) {
        double sample = ht_sample_get(stored, from + i * ht_facts(stored)->bytes);
        sample = ht_is_hole(holes, sample) ? ht_reading_blank(as)
                 : as == HT_AS_MASK        ? sample != 0
                                           : sample;
        ht_sample_set(type, to + i * ht_facts(type)->bytes, sample);
    }
}

/* Returns the first sample that is no label, or NaN. */
static double find_bad_label(ht_type stored, const char *from, int64_t count,
                             const ht_hole_rule *holes)
{
    const int bytes = ht_facts(stored)->bytes;
    for (int64_t i = 0; i < count; i++) {
        /* Labels come in long runs, so most samples need only be compared with the one before. */
        if (bytes == 4 && i > 0 && ((const uint32_t *)from)[i] == ((const uint32_t *)from)[i - 1])
            continue;
        double sample = ht_sample_get(stored, from + i * bytes);
        if (!is_label(sample) && !ht_is_hole(holes, sample))
            return sample;
    }
    return NAN;
}

bool ht_reading_convert(ht_reading as, void *to, ht_type stored, const void *from, int64_t count,
                        const ht_hole_rule *holes, double *bad)
{
    static void (*const loops[HT_FLOAT64 + 1])(ht_reading, void *restrict, const void *restrict,
                                               int64_t, const ht_hole_rule *) = {
        [HT_UINT8] = from_uint8,     [HT_INT8] = from_int8,      [HT_UINT16] = from_uint16,
        [HT_INT16] = from_int16,     [HT_UINT32] = from_uint32,  [HT_INT32] = from_int32,
        [HT_FLOAT32] = from_float32, [HT_FLOAT64] = from_float64};
    if (as == HT_AS_LABELS && !ht_type_contains(HT_UINT32, stored) &&
        !isnan(*bad = find_bad_label(stored, from, count, holes)))
        return false;
    if (loops[stored])
        loops[stored](as, to, from, count, holes);
    else
        from_any(as, to, stored, from, count, holes);
    return true;
}
