/* An image on another grid. warp.c describes it, grid.c chooses the grid and finds where each patch
 * falls on it, and resample.c computes its blocks.
 *
 * The blocks have a fixed size, and each is computed from its own position alone. So the samples do
 * not depend on tiles, threads or memory. */
#ifndef HT_FORMATS_GDAL_WARPED_H
#define HT_FORMATS_GDAL_WARPED_H

#include "formats/gdal/internal.h"
#include "formats/patch.h"
#include "io/cache.h"

/* A patch of the old image, and how it gets onto the new grid. */
typedef struct ht_warped_patch {
    ht_patch patch;
    ht_gdal_place place;
    bool has_extent;  /* GDAL has found the next two: see ht_gdal_table.suggest */
    double extent[4]; /* in the new system */
    double side;
    bool is_affine;      /* it is georeferenced, and in the new system already */
    ht_region footprint; /* the part of the new image that it may reach */
    ht_warp_kernel kernel;
    double scale[2];
} ht_warped_patch;

typedef struct ht_warped {
    const ht_gdal_table *gdal;
    const ht_source_options *options;
    ht_cache *cache; /* for the old image's blocks */
    const ht_input *old;
    ht_warped_patch *patches;
    guint patch_count;

    ht_gdal_place grid; /* the new one, whose `ground` is the next field */
    double ground[6];
    bool has_gaps; /* some pixel of the new image may lie outside the patches */

    GMutex lock;
    GQueue mappings; /* those that no thread is using */

    ht_reader *model;
    ht_input input;
    ht_source resampled; /* the new image in floats, with NaN where it is invalid */
    ht_source mask;
} ht_warped;

/* ---- grid.c ---- */

/* Fills in the new grid, whose system is set, and the rest of each patch. `like` is NULL or the
 * image whose grid to take. */
bool ht_warped_choose_grid(ht_warped *self, const ht_image *like, GError **error);

/* Finds where in the patch a lattice of points of the new image lies: `size` points along x and y,
 * `step` apart from `first` on. `x` and `y` get one row after another. */
typedef struct ht_lattice {
    double first[2], step[2];
    int64_t size[2];
} ht_lattice;
bool ht_warped_locate(ht_warped *self, const ht_warped_patch *patch, const ht_lattice *lattice,
                      double *x, double *y, GError **error);

void ht_warped_free_mappings(ht_warped *self);

/* ---- resample.c ---- */

/* Sets the three sources, once `input` has its image. */
void ht_warped_serve(ht_warped *self, bool with_mask);

#endif
