/* GeoTIFF is the form in which places and descriptions pass between the core and GDAL: see "model"
 * in modules/gdal/table.h. The TIFF format provides these functions, in tiff/meta/model.c. */
#ifndef HT_FORMATS_GEOTIFF_H
#define HT_FORMATS_GEOTIFF_H

#include "formats/format.h"

/* Reads a model, of which only the description has any use. It obeys those keys of `options` that
 * concern values, and a palette stays indices. */
ht_reader *ht_geotiff_open(GBytes *model, const ht_source_options *options, GError **error);

/* These make a GeoTIFF of one pixel, for the caller to free. The first states only a coordinate
 * system. The second states the control points and RPCs of an input that has some. */
GBytes *ht_geotiff_of_system(const ht_system *system);
GBytes *ht_geotiff_of_control(const ht_input *input);

/* The next two change the caller's copy of an input. What they allocate is added to `memory`, an
 * array that frees its elements with g_free. */

/* Describes the input as resampled onto a grid of this size, whose place is that of `model`. The
 * model must outlive the input. */
void ht_geotiff_relocate(ht_input *input, const ht_input *model, int64_t width, int64_t height,
                         GPtrArray *memory);

/* Gives the copy of a model an orientation, which GDAL cannot write. */
void ht_geotiff_orient(ht_input *input, int orientation, GPtrArray *memory);

#endif
