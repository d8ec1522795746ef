/* Every tile that could have an invalid sample is scanned, so there is a loop for each size of
 * sample that the compiler can vectorise. */
#include "exec/scan.h"

#include <math.h>
#include <string.h>

#include "base/holes.h"

/* Passes can make NaN of a sample this large, as infinity less infinity, and only the general build
 * keeps that from spreading. It is also below all that ht_nodata_magnitudes gives. */
#define WILD 1e18

/* An inner loop of a fixed length is one that compilers vectorise at -O2. */
#define RUN 64
#define DEFINE_SCAN(name, type, flag_type, is_invalid)                                             \
    static bool name(const void *row, int64_t count, const void *nodata)                           \
    {                                                                                              \
        const type *at = row, *end = at + count;                                                   \
        const type marker = *(const type *)nodata;                                                 \
        flag_type found = 0;                                                                       \
        for (; end - at >= RUN; at += RUN)                                                         \
            for (int i = 0; i < RUN; i++)                                                          \
                found |= is_invalid(at[i]);                                                        \
        for (; at < end; at++)                                                                     \
            found |= is_invalid(*at);                                                              \
        return found;                                                                              \
    }
#define IS_MARKER(v) ((v) == marker)
/* A comparison with NaN is false. */
#define IS_ODD_FLOAT(v) (((v) == marker) | !(fabsf(v) < (float)WILD))
#define IS_ODD_DOUBLE(v) (((v) == marker) | !(fabs(v) < WILD))
#define IS_ODD_HALF(v) (((v) == marker) | (((v)&0x7c00) == 0x7c00) | !(((v) | marker) & 0x7fff))

static bool scan_8(const void *row, int64_t count, const void *nodata)
{
    return memchr(row, *(const uint8_t *)nodata, count) != NULL;
}

DEFINE_SCAN(scan_16, uint16_t, uint16_t, IS_MARKER)
DEFINE_SCAN(scan_32, uint32_t, uint32_t, IS_MARKER)
DEFINE_SCAN(scan_half, uint16_t, uint16_t, IS_ODD_HALF)
DEFINE_SCAN(scan_marked_float, float, uint32_t, IS_ODD_FLOAT)
DEFINE_SCAN(scan_double, double, uint64_t, IS_ODD_DOUBLE)

/* Most floats have no marker, or one that is wild anyway. As integers, magnitudes are in the order
 * of their floats, with NaN last. So a sum carries into the top bit just if a sample is wild, which
 * takes a third of the instructions of the comparisons. */
static bool scan_float(const void *row, int64_t count, const void *nodata)
{
    typedef uint32_t words __attribute__((vector_size(16), aligned(4), may_alias));
    enum { LANES = 4, MAGNITUDE = INT32_MAX };
    const float wild = (float)WILD, *at = row;
    uint32_t wild_bits = 0;
    memcpy(&wild_bits, &wild, sizeof wild_bits);
    const uint32_t headroom = MAGNITUDE - wild_bits + 1;
    words sums = {0};
    for (; !(fabsf(*(const float *)nodata) < wild) && count >= RUN; count -= RUN, at += RUN)
#pragma GCC unroll 16
        for (int i = 0; i < RUN / LANES; i++)
            sums |= (((const words *)at)[i] & MAGNITUDE) + headroom;
    return (sums[0] | sums[1] | sums[2] | sums[3]) > MAGNITUDE ||
           scan_marked_float(at, count, nodata);
}

typedef bool scanner(const void *row, int64_t count, const void *nodata);

static int64_t count_planes(const ht_region *region)
{
    return ht_extent(region, HT_Z) * ht_extent(region, HT_T);
}

static int64_t plane_offset(const ht_view *view, int64_t plane)
{
    int64_t depth = ht_extent(&view->region, HT_Z);
    return plane % depth * view->stride[HT_Z] + plane / depth * view->stride[HT_T];
}

bool ht_scan_for_invalid(const ht_feed *feed, const ht_view *view)
{
    static scanner *const scans[] = {
        [HT_UINT8] = scan_8,      [HT_INT8] = scan_8,        [HT_UINT16] = scan_16,
        [HT_INT16] = scan_16,     [HT_UINT32] = scan_32,     [HT_INT32] = scan_32,
        [HT_FLOAT16] = scan_half, [HT_FLOAT32] = scan_float, [HT_FLOAT64] = scan_double};
    if (!ht_feed_is_suspect(feed) && !ht_facts(view->type)->is_float)
        return false;
    /* 64-bit integers are too rare to deserve a faster build. */
    if (!scans[view->type])
        return true;
    scanner *scan = scans[view->type];
    g_autofree char *nodata = g_malloc(sizeof(double));
    ht_sample_set(view->type, nodata, feed->has_nodata ? feed->nodata : NAN);
    const ht_region *region = &view->region;
    int64_t together = view->stride[HT_X] / ht_facts(view->type)->bytes;
    for (int64_t plane = 0; plane < count_planes(region); plane++)
        for (int64_t band = 0; band < ht_extent(region, HT_BAND); band += together)
            for (int64_t y = 0; y < ht_extent(region, HT_Y); y++)
                if (scan((const char *)view->data + plane_offset(view, plane) +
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
    for (int64_t plane = 0; plane < count_planes(region); plane++)
        for (int64_t band = 0; band < ht_extent(region, HT_BAND); band += together)
            for (int64_t y = 0; y < ht_extent(region, HT_Y); y++)
                if (memcmp(first,
                           first + plane_offset(view, plane) + band * view->stride[HT_BAND] +
                               y * view->stride[HT_Y],
                           row_bytes) != 0)
                    return false;
    ht_hole_rule holes =
        ht_hole_rule_of(view->type, feed->has_nodata, feed->nodata, HT_NODATA_NONE);
    return !ht_feed_is_suspect(feed) || ht_is_hole(&holes, ht_sample_get(view->type, first));
}
