/* Taking tags from a model, which is a GeoTIFF that GDAL has written to describe an image. The
 * other formats reach models through formats/geotiff.h. */
#ifndef HT_FORMATS_TIFF_META_MODEL_H
#define HT_FORMATS_TIFF_META_MODEL_H

#include "formats/tiff/meta/metadata.h"

/* Gives the input a copy of its TIFF metadata, and returns that to be changed. It is added to
 * `memory`, like all that these functions allocate. */
ht_tiff_metadata *ht_tiff_copy_metadata(ht_input *input, GPtrArray *memory);

/* Replaces a tag in such a copy, or removes it if `value` is NULL. The data is not copied. */
void ht_tiff_replace_tag(ht_tiff_metadata *copy, int tag, const ht_tiff_tag *value,
                         GPtrArray *memory);

/* Replaces the georeferencing, control points and RPCs of an input, whose metadata is `copy`, with
 * those of the model. The model speaks of the input's full-resolution image. */
void ht_tiff_take_place(ht_input *input, ht_tiff_metadata *copy, const ht_input *model,
                        GPtrArray *memory);

#endif
