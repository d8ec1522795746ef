/* The stacks that tifffile writes. Its description is JSON with the shape of the array that some
 * pages hold, and the names of its axes. */
#ifndef HT_FORMATS_TIFF_SERIES_SHAPED_H
#define HT_FORMATS_TIFF_SERIES_SHAPED_H

#include "formats/tiff/series/series.h"

/* Adds a stack for each array of several planes among the full pages. */
bool ht_tiff_group_shaped(ht_tiff_contents *contents, const GPtrArray *full, GError **error);

#endif
