/* Choosing among a file's images and arranging their planes, as `pages` and `axes` ask. */
#ifndef HT_FORMATS_TIFF_SERIES_CHOICE_H
#define HT_FORMATS_TIFF_SERIES_CHOICE_H

#include "formats/tiff/series/series.h"

/* Replaces the contents' series. Without `axes`, it joins the pages that can only be a stack. */
bool ht_tiff_choose(ht_tiff_contents *contents, const ht_source_options *options, GError **error);

#endif
