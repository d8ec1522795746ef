/* A region is a box over x, y, z, t and band. A view says where a region's samples lie in
 * memory. */
#ifndef HT_BASE_REGION_H
#define HT_BASE_REGION_H

#include <halotile/plugin.h>

typedef enum ht_axis { HT_X, HT_Y, HT_Z, HT_T, HT_BAND, HT_AXES } ht_axis;

/* The axes of a tile: x, y, z and t. It always has all the bands. */
enum { HT_GRID_AXES = HT_BAND };

/* From `start` up to, and not including, `end`. */
typedef struct ht_region {
    int64_t start[HT_AXES], end[HT_AXES];
} ht_region;

/* Samples in memory. `data` is the one at the region's start; strides are in bytes. */
typedef struct ht_view {
    void *data;
    ht_type type;
    ht_region region;
    int64_t stride[HT_AXES];
} ht_view;

static inline int64_t ht_extent(const ht_region *region, ht_axis axis)
{
    return region->end[axis] - region->start[axis];
}

/* These divide by a positive number and round down, or up, whatever the sign of `value`. */
static inline int64_t ht_floor_div(int64_t value, int64_t by)
{
    return value / by - (value % by < 0);
}

static inline int64_t ht_ceil_div(int64_t value, int64_t by)
{
    return -ht_floor_div(-value, by);
}

static inline int64_t ht_round_up(int64_t value, int64_t multiple)
{
    return ht_ceil_div(value, multiple) * multiple;
}

/* Multiplies numbers that are not negative. Returns INT64_MAX if the product overflows. */
static inline int64_t ht_product(int64_t a, int64_t b)
{
    int64_t product = 0;
    return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

/* The whole of an image. */
ht_region ht_region_of(const ht_image *image);
bool ht_region_is_empty(const ht_region *region);
/* Returns INT64_MAX if the count overflows. */
int64_t ht_region_samples(const ht_region *region);
ht_region ht_region_intersect(const ht_region *a, const ht_region *b);
/* The smallest region that holds both. An empty region adds nothing. */
ht_region ht_region_hull(const ht_region *a, const ht_region *b);

/* The rows of a view that lies in one frame, counted through its bands and its planes along z. */
static inline int64_t ht_view_rows(const ht_view *view)
{
    const ht_region *region = &view->region;
    return ht_extent(region, HT_Y) * ht_extent(region, HT_BAND) * ht_extent(region, HT_Z);
}

static inline const void *ht_view_row(const ht_view *view, int64_t row)
{
    int64_t rows = ht_extent(&view->region, HT_Y), bands = ht_extent(&view->region, HT_BAND);
    return (const char *)view->data + row % rows * view->stride[HT_Y] +
           row / rows % bands * view->stride[HT_BAND] + row / rows / bands * view->stride[HT_Z];
}

/* A view with no gaps. If `planar`, each plane holds one band after another. If not, the bands of a
 * pixel lie together. */
ht_view ht_view_dense(void *data, ht_type type, const ht_region *region, bool planar);
/* The part of `view` inside `region`, which must overlap it. */
ht_view ht_view_part(const ht_view *view, const ht_region *region);
/* Copies the samples that both views cover. Their types must have the same size. */
void ht_view_copy(const ht_view *to, const ht_view *from);

/* Fills `region` with copies of its first pixel, along x, y and z and in all the view's bands. */
void ht_view_spread(const ht_view *view, const ht_region *region);

#endif
