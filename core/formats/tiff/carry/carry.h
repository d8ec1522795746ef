/* Carrying a source's metadata into an output, and bringing it up to date. */
#ifndef HT_FORMATS_TIFF_CARRY_CARRY_H
#define HT_FORMATS_TIFF_CARRY_CARRY_H

#include "formats/tiff/container/ifd.h"
#include "formats/tiff/write/layout.h"

/* Adds what belongs in one directory of a layer of pixels. It adds no more after the sweep than
 * before. */
void ht_tiff_carry(ht_tiff_ifd *directory, const ht_tiff_layout *layout, const ht_tiff_layer *layer,
                   int64_t page);

/* One for each convention, in a file of its name. They edit a directory that has the source's tags
 * as they were. The image must have an origin with metadata. */
void ht_tiff_carry_geo(ht_tiff_ifd *directory, const ht_target *target);
void ht_tiff_carry_gdal(ht_tiff_ifd *directory, const ht_tiff_output *image);
void ht_tiff_carry_imagej(ht_tiff_ifd *directory, const ht_tiff_output *image);
void ht_tiff_carry_aperio(ht_tiff_ifd *directory, const ht_tiff_output *image);
/* This one describes the whole file, in its first directory. */
void ht_tiff_carry_ome(ht_tiff_ifd *directory, const ht_tiff_layout *layout);
/* tifffile's is for the first page of a layer. It returns whether it takes the place of the
 * source's description: if that is tifffile's too, or the axes of a stack would otherwise be lost.
 */
bool ht_tiff_carry_shaped(ht_tiff_ifd *directory, const ht_tiff_layout *layout,
                          const ht_tiff_layer *layer);
/* For every directory of pixels, after the rest. */
void ht_tiff_carry_plane(ht_tiff_ifd *directory, const ht_tiff_layout *layout,
                         const ht_tiff_layer *layer, int64_t page);

/* Stores a description, less any pictures in it if the pixels have changed. */
void ht_tiff_carry_description(ht_tiff_ifd *directory, const char *text, const ht_target *target);
/* What still holds of an Aperio description, as "|Key = value" for each fact. */
char *ht_tiff_aperio_facts(const ht_tiff_output *image);

/* Whether the source has RPCs that cannot follow the target's geometry. */
bool ht_tiff_loses_rpcs(const ht_target *target);

#endif
