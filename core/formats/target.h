/* Questions about a target and its origin, whose answers decide what metadata still holds. They
 * suit any format. Positions in the origin are at its full resolution, even if a reduced level was
 * read. */
#ifndef HT_FORMATS_TARGET_H
#define HT_FORMATS_TARGET_H

#include "base/dataset.h"

/* An affine map, in the form of ht_pass.map. */
typedef struct ht_affine {
    double of[6];
} ht_affine;

/* Returns the map that applies `inner`, and then `outer`. */
ht_affine ht_affine_compose(const double *outer, const double *inner);
void ht_affine_apply(const ht_affine *map, double *x, double *y);

/* Returns the map from a point of the origin to the same point of the target. */
ht_affine ht_target_from_origin(const ht_target *target);

/* Whether each pixel is where it was, though there may be more or fewer to the right and below. */
bool ht_target_same_grid(const ht_target *target);
/* Whether its pixels are as wide and as high as the origin's, and neither turned nor swapped. */
bool ht_target_same_spacing(const ht_target *target);
/* Whether it has the same grid, and the same width and height. */
bool ht_target_same_frame(const ht_target *target);

/* Whether it has the origin's planes along z and t, each in its place. */
bool ht_target_same_planes(const ht_target *target);

/* Whether it has the origin's bands, in their order. */
bool ht_target_same_bands(const ht_target *target);
/* Whether each sample is one of the origin's, unchanged, though some may have been left out. */
bool ht_target_same_values(const ht_target *target);
/* Whether each band has exactly the samples of the band that it carries, so that statistics
 * hold. */
bool ht_target_same_samples(const ht_target *target);

/* Whether the samples are still in the colour space that the origin's profile describes. */
bool ht_target_same_colours(const ht_target *target);

/* Returns the origin's band that `band` carries, or -1. */
int ht_target_origin_band(const ht_target *target, int band);

/* Changes *x and *y from the width and height of the origin's pixel to those of the target's. */
void ht_target_respace(const ht_target *target, double *x, double *y);

/* Whether the image's voxel takes the place of what the origin says of a pixel's width and height.
 */
bool ht_target_has_new_pixel(const ht_target *target);

/* Finds the width and height of the target's pixel in metres, from a microscope's voxel or else the
 * printing resolution. Returns false if the origin states neither. */
bool ht_target_pixel_metres(const ht_target *target, double size[2]);

#endif
