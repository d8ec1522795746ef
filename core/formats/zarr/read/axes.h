/* Which dimension of an array is x, y, z, t or the band. */
#ifndef HT_FORMATS_ZARR_READ_AXES_H
#define HT_FORMATS_ZARR_READ_AXES_H

#include "base/region.h"
#include "formats/zarr/read/array.h"

/* For each axis, its dimension, or -1 if the array has none. A dimension that is no axis has the
 * size 1. */
typedef struct ht_zarr_axes {
    int dimension[HT_AXES];
} ht_zarr_axes;

/* `stated` is NULL, or the "axes" of NGFF. Without those, the array's own names or its shape must
 * make the axes clear, or else the key `axes` of [source] must give them. */
bool ht_zarr_axes_find(ht_zarr_axes *axes, const ht_zarr_array *array, const json_t *stated,
                       const ht_source_options *options, GError **error);

/* Takes one of an array's lists of sizes along an axis. */
static inline int64_t ht_zarr_size_along(const ht_zarr_axes *axes, const int64_t *sizes,
                                         ht_axis axis)
{
    return axes->dimension[axis] < 0 ? 1 : sizes[axes->dimension[axis]];
}

#endif
