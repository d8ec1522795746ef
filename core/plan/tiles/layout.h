/* Where a schedule's values lie in a worker's memory, for tiles of one size. That memory is one
 * buffer, the arena, and on some devices also OpenCL images. Values that are not needed at the same
 * time take the same place. */
#ifndef HT_PLAN_TILES_LAYOUT_H
#define HT_PLAN_TILES_LAYOUT_H

#include "plan/stages/fourier.h"
#include "plan/tiles/reach.h"

#define HT_ALIGNMENT 64

typedef struct ht_place {
    int64_t offset; /* in the arena */
    int image;      /* or which image */
    /* Of a leaf or a delivery, in the host's memory: the arena itself, or a staging buffer. */
    int64_t host_offset;
    int64_t pitch;      /* in samples */
    int64_t rows;       /* of one band of one plane */
    int64_t frame_rows; /* of one time point */
    int64_t bytes;
    int64_t scratch;          /* in the arena, for the stage that makes the value */
    ht_fourier_place fourier; /* if that stage is `by_fourier` */
} ht_place;

typedef struct ht_image_shape {
    ht_type type;
    int64_t width, height;
} ht_image_shape;

typedef struct ht_layout {
    int64_t tile[HT_GRID_AXES];
    ht_reach *reaches; /* by node index, as are the places */
    ht_place *places;
    GArray *images;         /* of ht_image_shape */
    int64_t border_scratch; /* in the arena: an image's border passes through here */
    int64_t arena_bytes, image_bytes, delivered_bytes;
    int64_t staging_bytes; /* 0 if the host works in the arena */
    bool fits;             /* within the device's limits on one buffer and one image */
} ht_layout;

ht_layout *ht_layout_new(const ht_schedule *schedule, const int64_t tile[HT_GRID_AXES]);
void ht_layout_free(ht_layout *layout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ht_layout, ht_layout_free)

/* The scratch memory of one block of the stage; if it makes runs, for each plane of one. */
int64_t ht_block_scratch(const ht_stage *stage);

/* How many blocks one below another the stage makes for each plane: its bands, or one for all. */
int ht_stage_layers(const ht_stage *stage);

#endif
