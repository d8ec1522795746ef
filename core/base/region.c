/* Arithmetic on regions, and copying between views. A copy goes row by row, and treats the bands of
 * a pixel as one sample where both views keep them together. */
#include "base/region.h"

#include <glib.h>
#include <string.h>

#include "base/type.h"

ht_region ht_region_of(const ht_image *image)
{
    return (ht_region){
        .end = {image->width, image->height, image->depth, image->frames, image->bands}};
}

bool ht_region_is_empty(const ht_region *region)
{
    for (int axis = 0; axis < HT_AXES; axis++)
        if (ht_extent(region, axis) <= 0)
            return true;
    return false;
}

int64_t ht_region_samples(const ht_region *region)
{
    int64_t samples = 1;
    for (int axis = 0; axis < HT_AXES; axis++)
        samples = ht_product(samples, MAX(ht_extent(region, axis), 0));
    return samples;
}

ht_region ht_region_intersect(const ht_region *a, const ht_region *b)
{
    ht_region both;
    for (int axis = 0; axis < HT_AXES; axis++) {
        both.start[axis] = MAX(a->start[axis], b->start[axis]);
        both.end[axis] = MIN(a->end[axis], b->end[axis]);
    }
    return both;
}

ht_region ht_region_hull(const ht_region *a, const ht_region *b)
{
    if (ht_region_is_empty(a))
        return *b;
    if (ht_region_is_empty(b))
        return *a;
    ht_region either;
    for (int axis = 0; axis < HT_AXES; axis++) {
        either.start[axis] = MIN(a->start[axis], b->start[axis]);
        either.end[axis] = MAX(a->end[axis], b->end[axis]);
    }
    return either;
}

ht_view ht_view_dense(void *data, ht_type type, const ht_region *region, bool planar)
{
    static const ht_axis orders[2][HT_AXES] = {{HT_BAND, HT_X, HT_Y, HT_Z, HT_T},
                                               {HT_X, HT_Y, HT_BAND, HT_Z, HT_T}};
    ht_view view = {.data = data, .type = type, .region = *region};
    int64_t stride = ht_facts(type)->bytes;
    for (int i = 0; i < HT_AXES; i++) {
        view.stride[orders[planar][i]] = stride;
        stride *= ht_extent(region, orders[planar][i]);
    }
    return view;
}

ht_view ht_view_part(const ht_view *view, const ht_region *region)
{
    ht_view part = *view;
    part.region = ht_region_intersect(&view->region, region);
    int64_t offset = 0;
    for (int axis = 0; axis < HT_AXES; axis++)
        offset += (part.region.start[axis] - view->region.start[axis]) * view->stride[axis];
    part.data = (char *)view->data + offset;
    return part;
}

static inline void copy_spaced(char *to, int64_t to_step, const char *from, int64_t from_step,
                               int64_t count, size_t bytes)
{
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * to_step, from + i * from_step, bytes);
}

/* Constant sizes let each memcpy become one move. */
static void copy_row(char *to, int64_t to_step, const char *from, int64_t from_step, int64_t count,
                     int64_t bytes)
{
    if (to_step == bytes && from_step == bytes)
        memcpy(to, from, count * bytes);
    else if (bytes == 1)
        copy_spaced(to, to_step, from, from_step, count, 1);
    else if (bytes == 2)
        copy_spaced(to, to_step, from, from_step, count, 2);
    else if (bytes == 4)
        copy_spaced(to, to_step, from, from_step, count, 4);
    else
        copy_spaced(to, to_step, from, from_step, count, bytes);
}

void ht_view_copy(const ht_view *to, const ht_view *from)
{
    ht_region both = ht_region_intersect(&to->region, &from->region);
    if (ht_region_is_empty(&both))
        return;
    ht_view a = ht_view_part(to, &both), b = ht_view_part(from, &both);
    int64_t bytes = ht_facts(to->type)->bytes, bands = ht_extent(&both, HT_BAND);
    if (a.stride[HT_BAND] == bytes && b.stride[HT_BAND] == bytes) {
        bytes *= bands;
        bands = 1;
    }
    for (int64_t t = 0; t < ht_extent(&both, HT_T); t++)
        for (int64_t z = 0; z < ht_extent(&both, HT_Z); z++) {
            char *plane_a = (char *)a.data + t * a.stride[HT_T] + z * a.stride[HT_Z];
            char *plane_b = (char *)b.data + t * b.stride[HT_T] + z * b.stride[HT_Z];
            for (int64_t y = 0; y < ht_extent(&both, HT_Y); y++)
                for (int64_t band = 0; band < bands; band++)
                    copy_row(plane_a + y * a.stride[HT_Y] + band * a.stride[HT_BAND],
                             a.stride[HT_X],
                             plane_b + y * b.stride[HT_Y] + band * b.stride[HT_BAND],
                             b.stride[HT_X], ht_extent(&both, HT_X), bytes);
        }
}

void ht_view_spread(const ht_view *view, const ht_region *region)
{
    ht_region area = *region;
    area.end[HT_BAND] = view->region.end[HT_BAND];
    ht_view from = ht_view_part(view, &area);
    /* Each copy doubles the filled part. */
    for (int axis = HT_X; axis <= HT_Z; axis++)
        from.region.end[axis] = area.start[axis] + 1;
    for (int axis = HT_X; axis <= HT_Z; axis++)
        while (from.region.end[axis] < area.end[axis]) {
            int64_t filled = ht_extent(&from.region, axis);
            ht_view to = from;
            to.data = (char *)from.data + filled * from.stride[axis];
            to.region.end[axis] = MIN(from.region.end[axis], area.end[axis] - filled);
            ht_view_copy(&to, &from);
            from.region.end[axis] += ht_extent(&to.region, axis);
        }
}
