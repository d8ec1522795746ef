/* What GeoTIFF's tags say of an image's place on the ground. */
#ifndef HT_FORMATS_TIFF_META_GROUND_H
#define HT_FORMATS_TIFF_META_GROUND_H

#include "formats/tiff/meta/metadata.h"

/* Sets the image's georeferencing as GDAL would. A pixel spans `across` by `down` of the tags'. */
void ht_tiff_find_ground(const ht_tiff_tags *tags, double across, double down, ht_image *image);

/* Returns the length in metres of the unit of a vertical coordinate system, or 0 if there is
 * none. */
double ht_tiff_height_unit(const ht_tiff_tags *tags);

#endif
