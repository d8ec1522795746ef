#include "sweep/scan.h"

#include <math.h>
#include <string.h>

#include "base/type.h"

/* An inner loop of a fixed length is one that compilers vectorise at -O2. */
#define RUN 64
#define DEFINE_SCAN(name, type, flag_type, is_invalid)                                             \
    static bool name(const void *row, int64_t count, const void *nodata)                           \
    {                                                                                              \
        const type *at = row, *end = at + count, *marker = nodata;                                 \
        const type low = marker[0], high G_GNUC_UNUSED = marker[1];                                \
        flag_type found = 0;                                                                       \
        for (; end - at >= RUN; at += RUN)                                                         \
            for (int i = 0; i < RUN; i++)                                                          \
                found |= is_invalid(at[i]);                                                        \
        for (; at < end; at++)                                                                     \
            found |= is_invalid(*at);                                                              \
        return found;                                                                              \
    }
#define IS_MARKER(v) ((v) == low)
#define IS_MARKER_OR_NAN(v) (((v) == low) | ((v) != (v)))
/* A comparison with NaN is false. */
#define IS_HUGE_FLOAT_OR_NAN(v) (!((fabsf(v) < low) | (fabsf(v) > high)))
#define IS_HUGE_DOUBLE_OR_NAN(v) (!((fabs(v) < low) | (fabs(v) > high)))
#define IS_HALF_MARKER_OR_NAN(v) (((v) == low) | (((v)&0x7fff) > 0x7c00) | !(((v) | low) & 0x7fff))

static bool scan_8(const void *row, int64_t count, const void *nodata)
{
    return memchr(row, *(const uint8_t *)nodata, count) != NULL;
}

DEFINE_SCAN(scan_16, uint16_t, uint16_t, IS_MARKER)
DEFINE_SCAN(scan_32, uint32_t, uint32_t, IS_MARKER)
DEFINE_SCAN(scan_half, uint16_t, uint16_t, IS_HALF_MARKER_OR_NAN)
DEFINE_SCAN(scan_float, float, uint32_t, IS_MARKER_OR_NAN)
DEFINE_SCAN(scan_double, double, uint64_t, IS_MARKER_OR_NAN)
DEFINE_SCAN(scan_huge_float, float, uint32_t, IS_HUGE_FLOAT_OR_NAN)
DEFINE_SCAN(scan_huge_double, double, uint64_t, IS_HUGE_DOUBLE_OR_NAN)

typedef bool scanner(const void *row, int64_t count, const void *nodata);

bool ht_scan_for_invalid(const ht_feed *feed, const ht_view *view)
{
    static scanner *const scans[] = {
        [HT_UINT8] = scan_8,      [HT_INT8] = scan_8,        [HT_UINT16] = scan_16,
        [HT_INT16] = scan_16,     [HT_UINT32] = scan_32,     [HT_INT32] = scan_32,
        [HT_FLOAT16] = scan_half, [HT_FLOAT32] = scan_float, [HT_FLOAT64] = scan_double};
    if (!ht_feed_is_suspect(feed))
        return false;
    /* 64-bit integers are too rare to deserve a faster build. */
    if (!scans[view->type])
        return true;
    double range[2] = {feed->has_nodata ? feed->nodata : NAN};
    scanner *scan = scans[view->type];
    if (ht_nodata_magnitudes(view->type, range[0], range))
        scan = view->type == HT_FLOAT32 ? scan_huge_float : scan_huge_double;
    g_autofree char *nodata = g_malloc(sizeof range);
    ht_sample_set(view->type, nodata, range[0]);
    ht_sample_set(view->type, nodata + ht_facts(view->type)->bytes, range[1]);
    const ht_region *region = &view->region;
    int64_t together = view->stride[HT_X] / ht_facts(view->type)->bytes;
    for (int64_t z = 0; z < ht_extent(region, HT_Z); z++)
        for (int64_t band = 0; band < ht_extent(region, HT_BAND); band += together)
            for (int64_t y = 0; y < ht_extent(region, HT_Y); y++)
                if (scan((const char *)view->data + z * view->stride[HT_Z] +
                             band * view->stride[HT_BAND] + y * view->stride[HT_Y],
                         ht_extent(region, HT_X) * together, nodata))
                    return true;
    return false;
}

bool ht_scan_is_void(const ht_feed *feed, const ht_view *view)
{
    const ht_region *region = &view->region;
    int64_t bytes = ht_facts(view->type)->bytes, together = view->stride[HT_X] / bytes;
    size_t row_bytes = ht_extent(region, HT_X) * view->stride[HT_X];
    const char *first = view->data;
    if (view->type == HT_INT64 || view->type == HT_UINT64 ||
        memcmp(first, first + bytes, row_bytes - bytes) != 0)
        return false;
    for (int64_t z = 0; z < ht_extent(region, HT_Z); z++)
        for (int64_t band = 0; band < ht_extent(region, HT_BAND); band += together)
            for (int64_t y = 0; y < ht_extent(region, HT_Y); y++)
                if (memcmp(first,
                           first + z * view->stride[HT_Z] + band * view->stride[HT_BAND] +
                               y * view->stride[HT_Y],
                           row_bytes) != 0)
                    return false;
    return !ht_feed_is_suspect(feed) || ht_scan_for_invalid(feed, view);
}
