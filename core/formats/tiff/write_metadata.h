/* Carrying a source's metadata into an output, and bringing it up to date. */
#ifndef HT_FORMATS_TIFF_WRITE_METADATA_H
#define HT_FORMATS_TIFF_WRITE_METADATA_H

#include "formats/tiff/write_directory.h"
#include "formats/tiff/write_layout.h"

/* Adds what belongs in one directory of a layer of pixels. It adds no more after the sweep than
 * before. */
void ht_write_metadata(ht_write_directory *directory, const ht_write_layout *layout,
                       const ht_write_layer *layer, int64_t page);

/* One for each convention, in a file of its name. They edit a directory that has the source's tags
 * as they were. The image must have an origin with metadata. */
void ht_write_geo(ht_write_directory *directory, const ht_target *target);
void ht_write_gdal(ht_write_directory *directory, const ht_write_image *image);
void ht_write_imagej(ht_write_directory *directory, const ht_write_image *image);
void ht_write_aperio(ht_write_directory *directory, const ht_write_image *image);
/* This one describes the whole file, in its first directory. */
void ht_write_ome(ht_write_directory *directory, const ht_write_layout *layout);
/* tifffile's is for the first page of a layer. It returns whether it takes the place of the
 * source's description: if that is tifffile's too, or the axes of a stack would otherwise be lost.
 */
bool ht_write_shaped(ht_write_directory *directory, const ht_write_layout *layout,
                     const ht_write_layer *layer);
/* For every directory of pixels, after the rest. */
void ht_write_plane(ht_write_directory *directory, const ht_write_layout *layout,
                    const ht_write_layer *layer, int64_t page);

/* Stores a description, less any pictures in it if the pixels have changed. */
void ht_write_description(ht_write_directory *directory, const char *text, const ht_target *target);
/* What still holds of an Aperio description, as "|Key = value" for each fact. */
char *ht_write_aperio_facts(const ht_write_image *image);

/* Whether the source has RPCs that cannot follow the target's geometry. */
bool ht_write_loses_rpcs(const ht_target *target);

#endif
