/* Floating-point samples are summed exactly by adding each mantissa to a 128-bit total for its
 * exponent. Small integers use one total. */
#include "statistics/tally.h"

#include <string.h>

#include "base/type.h"

#define SAMPLE_AT(type, at) (*(type *)memcpy(&(type){0}, at, sizeof(type)))

/* These are inlined for each common type, so that no loop asks what the type is. */
#define SPECIALISED static inline __attribute__((always_inline))

SPECIALISED double real_at(ht_type type, const char *at)
{
    return type == HT_FLOAT32   ? SAMPLE_AT(float, at)
           : type == HT_FLOAT64 ? SAMPLE_AT(double, at)
                                : ht_sample_get(type, at);
}

SPECIALISED bool small_at(ht_type type, const char *at, int64_t *value)
{
    switch (type) {
    case HT_UINT8: *value = SAMPLE_AT(uint8_t, at); return true;
    case HT_UINT16: *value = SAMPLE_AT(uint16_t, at); return true;
    case HT_INT16: *value = SAMPLE_AT(int16_t, at); return true;
    default: break;
    }
    double real = real_at(type, at);
    if (!isfinite(real))
        return false;
    *value = (int64_t)CLAMP(real, INT16_MIN, UINT16_MAX);
    return true;
}

SPECIALISED void tally_small(tally *tally, const layout *layout, ht_type type, row row)
{
    const int64_t low = (int64_t)layout->low, bins = layout->bins;
    int64_t count = 0, min = INT32_MAX, max = INT32_MIN, sum = 0, squares = 0, value = 0;
    for (int64_t i = 0; i < row.count; i++) {
        if (!small_at(type, row.data + i * row.step, &value))
            continue;
        count++;
        min = MIN(min, value);
        max = MAX(max, value);
        sum += value;
        squares += value * value;
        if (bins)
            tally->histogram[CLAMP(value - low, 0, bins - 1)]++;
    }
    add_extremes(&tally->seen, (extremes){count, (double)min, (double)max});
    tally->first_exponent = tally->last_exponent = BIAS;
    tally->mantissas[BIAS].sum += sum;
    tally->mantissas[BIAS].squares += squares;
}

SPECIALISED void tally_real(tally *tally, ht_type type, row row)
{
    extremes seen = tally->seen;
    int first = tally->first_exponent, last = tally->last_exponent;
    for (int64_t i = 0; i < row.count; i++) {
        /* Adding 0 turns -0 into 0, so that an extreme does not depend on which came first. */
        double value = real_at(type, row.data + i * row.step) + 0.0;
        if (!isfinite(value))
            continue;
        add_extremes(&seen, (extremes){1, value, value});
        if (value == 0)
            continue;
        uint64_t bits = SAMPLE_AT(uint64_t, &value);
        int exponent = (int)(bits >> 52 & 2047);
        int64_t mantissa = (int64_t)(bits << 12 >> 12 | (uint64_t)(exponent > 0) << 52);
        exponent = MAX(exponent, 1);
        first = MIN(first, exponent);
        last = MAX(last, exponent);
        int64_t sign = (int64_t)bits >> 63; /* 0 or -1; a branch would be mispredicted */
        tally->mantissas[exponent].sum += (mantissa ^ sign) - sign;
        tally->mantissas[exponent].squares += (__uint128_t)(uint64_t)mantissa * (uint64_t)mantissa;
    }
    tally->seen = seen;
    tally->first_exponent = first;
    tally->last_exponent = last;
}

SPECIALISED void tally_bins(tally *tally, scale scale, ht_type type, row row)
{
    for (int64_t i = 0; i < row.count; i++) {
        double value = real_at(type, row.data + i * row.step);
        if (isfinite(value))
            tally->histogram[bin_of(scale, value)]++;
    }
}

SPECIALISED void tally_typed(tally *tally, const layout *layout, scale scale, ht_type type, row row)
{
    if (layout->small) {
        tally_small(tally, layout, type, row);
        return;
    }
    if (!scale.second_sweep)
        tally_real(tally, type, row);
    if (layout->bins && layout->ranged == scale.second_sweep)
        tally_bins(tally, scale, type, row);
}

void ht_tally_row(tally *tally, const layout *layout, scale scale, ht_type type, row row)
{
    switch (type) {
    case HT_UINT8: tally_typed(tally, layout, scale, HT_UINT8, row); break;
    case HT_UINT16: tally_typed(tally, layout, scale, HT_UINT16, row); break;
    case HT_INT16: tally_typed(tally, layout, scale, HT_INT16, row); break;
    case HT_FLOAT32: tally_typed(tally, layout, scale, HT_FLOAT32, row); break;
    case HT_FLOAT64: tally_typed(tally, layout, scale, HT_FLOAT64, row); break;
    default: tally_typed(tally, layout, scale, type, row);
    }
}

/* Counts into four histograms in turn. Neighbouring samples are often equal, and an increment has
 * to wait for the last one of the same bin. */
static void count_bytes(uint32_t *histogram, const ht_view *view)
{
    uint32_t counts[4][256] = {0};
    int64_t width = ht_extent(&view->region, HT_X), step = view->stride[HT_X];
    for (int64_t y = 0; y < ht_extent(&view->region, HT_Y); y++) {
        const uint8_t *at = (const uint8_t *)view->data + y * view->stride[HT_Y];
        int64_t left = width;
        for (; left >= 4; left -= 4, at += 4 * step) {
            counts[0][at[0]]++;
            counts[1][at[step]]++;
            counts[2][at[2 * step]]++;
            counts[3][at[3 * step]]++;
        }
        for (; left > 0; left--, at += step)
            counts[0][*at]++;
    }
    for (int bin = 0; bin < 256; bin++)
        histogram[bin] = counts[0][bin] + counts[1][bin] + counts[2][bin] + counts[3][bin];
}

static void count_shorts(uint32_t *histogram, const ht_view *view)
{
    int64_t width = ht_extent(&view->region, HT_X), step = view->stride[HT_X];
    for (int64_t y = 0; y < ht_extent(&view->region, HT_Y); y++) {
        const char *at = (const char *)view->data + y * view->stride[HT_Y];
        for (int64_t x = 0; x < width; x++)
            histogram[SAMPLE_AT(uint16_t, at + x * step)]++;
    }
}

bool ht_tally_by_counting(tally *tally, const layout *layout, const ht_view *view)
{
    int64_t samples = ht_region_samples(&view->region);
    if (layout->ranged || layout->low != 0 || samples < 2 * (int64_t)layout->bins ||
        samples > UINT32_MAX)
        return false;
    if (view->type == HT_UINT8 && layout->bins == 1 << 8)
        count_bytes(tally->histogram, view);
    else if (view->type == HT_UINT16 && layout->bins == 1 << 16)
        count_shorts(tally->histogram, view);
    else
        return false;
    uint64_t sum = 0, squares = 0, min = 0, max = layout->bins - 1;
    while (!tally->histogram[min])
        min++;
    while (!tally->histogram[max])
        max--;
    for (uint64_t value = min; value <= max; value++) {
        sum += tally->histogram[value] * value;
        squares += tally->histogram[value] * value * value;
    }
    tally->seen = (extremes){samples, (double)min, (double)max};
    tally->first_exponent = tally->last_exponent = BIAS;
    tally->mantissas[BIAS].sum = sum;
    tally->mantissas[BIAS].squares = squares;
    return true;
}
