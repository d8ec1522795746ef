/* Questions about a target and its origin, whose answers decide what metadata still holds. The
 * target must have an origin with metadata. Positions are in the source's full resolution. */
#ifndef HT_FORMATS_TARGET_H
#define HT_FORMATS_TARGET_H

#include "base/dataset.h"

/* An affine map, in the form of ht_pass.map. */
typedef struct ht_affine {
    double of[6];
} ht_affine;

/* The map that applies `inner`, then `outer`. */
ht_affine ht_affine_compose(const double *outer, const double *inner);
void ht_affine_apply(const ht_affine *map, double *x, double *y);

ht_affine ht_target_to_origin(const ht_target *target);
ht_affine ht_target_from_origin(const ht_target *target);

/* Each pixel is where it was, though there may be more or fewer to the right and below. */
bool ht_target_same_grid(const ht_target *target);
/* Its pixels are as wide and as high as the source's, and neither turned nor swapped. */
bool ht_target_same_spacing(const ht_target *target);
/* The same grid, and the same width and height. */
bool ht_target_same_frame(const ht_target *target);
bool ht_target_same_planes(const ht_target *target);
bool ht_target_same_bands(const ht_target *target);
/* Each sample is one of the origin's, unchanged, though it may have only some of them. */
bool ht_target_same_values(const ht_target *target);
/* Each band has just the samples of the one that it carries: statistics hold. */
bool ht_target_same_samples(const ht_target *target);

/* Whether the samples are still in the colour space that the source's profile describes. */
bool ht_target_same_colours(const ht_target *target);

/* The source's band that `band` carries, or -1. */
int ht_target_origin_band(const ht_target *target, int band);

/* From the width and height of the source's pixel to those of the target's. */
void ht_target_respace(const ht_target *target, double *x, double *y);

/* The width and height of the target's pixel in metres, by a microscope's voxel or else by the
 * resolution tags. False if the source states neither. */
bool ht_target_pixel_metres(const ht_target *target, double size[2]);

#endif
