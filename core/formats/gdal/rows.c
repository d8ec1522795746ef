/* Resampling and rasterising work on floats. These loops convert whole rows, so that the type is
 * looked at once a row and not once a sample. */
#include <math.h>

#include "base/type.h"
#include "formats/gdal/internal.h"

/* The rarer types take the slow way. */
#define FOR_COMMON_TYPES(action)                                                                   \
    case HT_UINT8: action(uint8_t); break;                                                         \
    case HT_UINT16: action(uint16_t); break;                                                       \
    case HT_INT16: action(int16_t); break;                                                         \
    case HT_INT32: action(int32_t); break;                                                         \
    case HT_FLOAT32: action(float); break;                                                         \
    case HT_FLOAT64:                                                                               \
        action(double);                                                                            \
        break;

#define LOAD(sample)                                                                               \
    for (int64_t i = 0; i < count; i++) {                                                          \
        to[i] = *(const sample *)((const char *)from + i * step);                                  \
    }

#define STORE(sample)                                                                              \
    for (int64_t i = 0; i < count; i++) {                                                          \
        *(sample *)((char *)to + i * step) = (sample)from[i];                                      \
    }

void ht_row_load(double *to, ht_type type, const void *from, int64_t step, int64_t count)
{
    switch (type) {
        FOR_COMMON_TYPES(LOAD)
    default:
        for (int64_t i = 0; i < count; i++)
            to[i] = ht_sample_get(type, (const char *)from + i * step);
    }
}

void ht_row_store(void *to, ht_type type, int64_t step, const double *from, int64_t count)
{
    switch (type) {
        FOR_COMMON_TYPES(STORE)
    default:
        for (int64_t i = 0; i < count; i++)
            ht_sample_set(type, (char *)to + i * step, from[i]);
    }
}

bool ht_view_allocate(ht_view *view, ht_type type, const ht_region *region, GError **error)
{
    void *data = g_try_malloc_n(ht_region_samples(region), ht_facts(type)->bytes);
    *view = ht_view_dense(data, type, region, true);
    return data ||
           ht_fail(error, HT_FAILED, "out of memory for a block; lower the `memory` option");
}

void ht_view_release(ht_view *view)
{
    g_free(view->data);
}

void ht_view_invalidate(const ht_view *view)
{
    int64_t count = ht_region_samples(&view->region);
    for (int64_t i = 0; view->type == HT_FLOAT32 && i < count; i++)
        ((float *)view->data)[i] = NAN;
    for (int64_t i = 0; view->type == HT_FLOAT64 && i < count; i++)
        ((double *)view->data)[i] = NAN;
}
