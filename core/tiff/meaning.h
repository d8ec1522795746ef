/* What an image's tags say of its samples and of its place on the ground. */
#ifndef HT_TIFF_MEANING_H
#define HT_TIFF_MEANING_H

#include "tiff/file.h"

/* Fills the metadata's `tags`, `exif` and `gps`. */
bool ht_tiff_load_carried(ht_tiff_file *file, const ht_tiff_directory *directory,
                          ht_tiff_metadata *metadata, GError **error);

/* Sets the image's georeferencing as GDAL would. A pixel spans `across` by `down` of the tags'. */
void ht_tiff_find_ground(const ht_tiff_tags *tags, double across, double down, ht_image *image);

/* NULL unless a band has a GDAL scale or offset; else all the scales, then all the offsets. */
double *ht_tiff_find_scales(const ht_tiff_tags *tags, int bands);

bool ht_tiff_has_foreign_profile(const ht_tiff_tags *tags);

/* False if the text is no number. */
bool ht_tiff_parse_nodata(const char *text, double *value);

/* Rounds `value` to a sample of `bits` bits in `type`. False if there is no such sample. */
bool ht_tiff_fit_nodata(ht_type type, int bits, double *value);

#endif
