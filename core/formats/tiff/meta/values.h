/* What a file states of its samples: their scale, offset and unit, and which mean no data. */
#ifndef HT_FORMATS_TIFF_META_VALUES_H
#define HT_FORMATS_TIFF_META_VALUES_H

#include <libxml/tree.h>

#include "formats/tiff/container/file.h"
#include "formats/tiff/meta/metadata.h"

/* Sets the image's `units`, its bands' labels, and what else GDAL's metadata and GeoTIFF's vertical
 * scale imply. The rest of `result` must be complete, its nodata value too. Units and labels that
 * it already has are the default. What it gains belongs to the file. */
void ht_tiff_find_values(ht_tiff_file *file, const ht_source_options *options, ht_input *result);

/* Whether an item of GDAL's metadata states a scale or an offset. */
bool ht_tiff_item_is_packing(const xmlNode *item);

/* Whether GeoTIFF's vertical scale and offset describe the samples, as GDAL takes them to. */
bool ht_tiff_has_vertical_scale(const ht_tiff_tags *tags, int bands);

/* Returns false if the text is no number. */
bool ht_tiff_parse_nodata(const char *text, double *value);

/* Rounds `value` to a sample of `bits` bits in `type`. Returns false if there is no such sample. */
bool ht_tiff_fit_nodata(ht_type type, int bits, double *value);

#endif
