#include "span.h"

#include <float.h>
#include <math.h>

ht_span ht_type_span(ht_type type)
{
    static const ht_span spans[] = {
        [HT_UINT8] = {0, UINT8_MAX, true},         [HT_INT8] = {INT8_MIN, INT8_MAX, true},
        [HT_UINT16] = {0, UINT16_MAX, true},       [HT_INT16] = {INT16_MIN, INT16_MAX, true},
        [HT_UINT32] = {0, UINT32_MAX, true},       [HT_INT32] = {INT32_MIN, INT32_MAX, true},
        [HT_UINT64] = {0, 0x1p64, true},           [HT_INT64] = {-0x1p63, 0x1p63, true},
        [HT_FLOAT16] = {-65504, 65504, false},     [HT_FLOAT32] = {-FLT_MAX, FLT_MAX, false},
        [HT_FLOAT64] = {-DBL_MAX, DBL_MAX, false},
    };
    return spans[type];
}

ht_span ht_nominal_span(const ht_image *image)
{
    ht_span span = ht_type_span(image->type);
    if (!span.integers || !image->bits)
        return span;
    double count = ldexp(1, image->bits - (span.low < 0));
    return (ht_span){span.low < 0 ? -count : 0, count - 1, true};
}

bool ht_span_fits(ht_span span, ht_type type)
{
    ht_span all = ht_type_span(type);
    return span.low >= all.low && span.high <= all.high && (span.integers || !all.integers);
}

ht_type ht_span_holder(ht_span span)
{
    for (ht_type type = HT_UINT8; type <= HT_INT16; type++)
        if (ht_span_fits(span, type))
            return type;
    return 0;
}

ht_type ht_float_type(ht_type type)
{
    return type <= HT_INT16 || type == HT_FLOAT16 || type == HT_FLOAT32 ? HT_FLOAT32 : HT_FLOAT64;
}

double ht_physical_value(const ht_image *image, int band, double sample)
{
    const ht_units *units = &image->units[band];
    if (image->stays_packed)
        return sample;
    return units->curve ? units->curve[(int)fmin(fmax(sample, 0), units->curve_count - 1)]
                        : sample * units->scale + units->offset;
}

ht_span ht_span_of(double number)
{
    return (ht_span){number, number, number == floor(number)};
}

ht_span ht_span_union(ht_span a, ht_span b)
{
    return (ht_span){fmin(a.low, b.low), fmax(a.high, b.high), a.integers && b.integers};
}
