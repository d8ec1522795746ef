/* The shape of an output: its levels, chunks, shards and compression. */
#ifndef HT_FORMATS_ZARR_WRITE_LAYOUT_H
#define HT_FORMATS_ZARR_WRITE_LAYOUT_H

#include "codec/codec.h"
#include "formats/zarr/space.h"

enum { HT_ZARR_MOST_LEVELS = 64 };

/* The order of NGFF's dimensions, slowest first. */
static const ht_axis ht_zarr_dimension_order[HT_AXES] = {HT_T, HT_BAND, HT_Z, HT_Y, HT_X};

/* One array. A chunk lies in one plane and one band, and a shard in one band. */
typedef struct ht_zarr_level {
    int number; /* 0 is full resolution; it is also the name of the array's folder */
    ht_region whole;
    int64_t chunk[HT_AXES];     /* samples */
    int64_t per_shard[HT_AXES]; /* chunks */
    ht_block_form form;         /* of a chunk */
} ht_zarr_level;

typedef struct ht_zarr_layout {
    const ht_write_request *request;
    const ht_target *target;
    const ht_zarr_metadata *origin; /* NULL, or that of the input, if it is Zarr too */
    bool present[HT_AXES];          /* the arrays have a dimension for this axis */
    bool nearest;                   /* levels pick samples, and do not average them */
    double fill;                    /* nodata if there is one, and otherwise 0 */
    int level_count;
    ht_zarr_level levels[HT_ZARR_MOST_LEVELS];
} ht_zarr_layout;

/* Refuses the keys and the images that the format has no place for. */
bool ht_zarr_layout_init(ht_zarr_layout *layout, const ht_write_request *request, GError **error);

static inline int64_t ht_zarr_chunks_along(const ht_zarr_level *level, ht_axis axis)
{
    return ht_ceil_div(level->whole.end[axis], level->chunk[axis]);
}

static inline int64_t ht_zarr_chunk_bytes(const ht_zarr_level *level)
{
    return ht_block_row_bytes(&level->form) * level->form.height;
}

#endif
