/* tifffile's description: JSON with the shape of the array that some pages hold, and its axes. */
#ifndef HT_FORMATS_TIFF_SHAPED_H
#define HT_FORMATS_TIFF_SHAPED_H

#include <jansson.h>

#include "formats/tiff/series.h"

/* An object whose "shape" is an array, or NULL if the description is NULL or another kind. */
json_t *ht_tiff_load_shaped(const char *description);

/* Adds a stack for each array of several planes among the full pages. */
bool ht_tiff_group_shaped(ht_tiff_contents *contents, const GPtrArray *full, GError **error);

#endif
