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

ht_type ht_span_holder(ht_span span)
{
    for (ht_type type = HT_UINT8; span.integers && type <= HT_INT16; type++)
        if (span.low >= ht_type_span(type).low && span.high <= ht_type_span(type).high)
            return type;
    return 0;
}

ht_span ht_span_of(double number)
{
    return (ht_span){number, number, number == floor(number)};
}

ht_span ht_span_union(ht_span a, ht_span b)
{
    return (ht_span){fmin(a.low, b.low), fmax(a.high, b.high), a.integers && b.integers};
}
