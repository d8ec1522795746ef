/* Questions about a target and its origin, whose answers decide what metadata still holds. The
 * target must have an origin with metadata. Positions are in the source's full resolution. */
#ifndef HT_FORMATS_TIFF_WRITE_LINEAGE_H
#define HT_FORMATS_TIFF_WRITE_LINEAGE_H

#include "formats/tiff/write_format.h"

/* An affine map, in the form of ht_pass.map. */
typedef struct ht_write_map {
    double of[6];
} ht_write_map;

/* The map that applies `inner`, then `outer`. */
ht_write_map ht_write_compose(const double *outer, const double *inner);
void ht_write_move(const ht_write_map *map, double *x, double *y);

ht_write_map ht_write_to_source(const ht_target *target);
ht_write_map ht_write_from_source(const ht_target *target);

/* Each pixel is where it was, though there may be more or fewer to the right and below. */
bool ht_write_same_grid(const ht_target *target);
/* Its pixels are as wide and as high as the source's, and neither turned nor swapped. */
bool ht_write_same_spacing(const ht_target *target);
/* The same grid, and the same width and height. */
bool ht_write_same_frame(const ht_target *target);
bool ht_write_same_planes(const ht_target *target);
bool ht_write_same_bands(const ht_target *target);
/* Each band has just the samples of the one that it carries: statistics hold. */
bool ht_write_same_samples(const ht_target *target);

/* Whether the samples are still in the colour space that the source's profile describes. */
bool ht_write_same_colours(const ht_target *target);

/* The source's band that `band` carries, or -1. */
int ht_write_source_band(const ht_target *target, int band);
/* The same for the pages of a stack's plane. */
int ht_write_source_channel(const ht_target *target, const ht_write_format *format, int channel);

/* From the width and height of the source's pixel to those of the target's. */
void ht_write_respace(const ht_target *target, double *x, double *y);

/* The width and height of the target's pixel in metres, by a microscope's voxel or else by the
 * resolution tags. False if the source states neither. */
bool ht_write_pixel_metres(const ht_target *target, double size[2]);

/* Whether the source's byte order is not the output's. */
bool ht_write_is_swapped(const ht_tiff_metadata *source);

#endif
