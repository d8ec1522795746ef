/* Telling a file's pages from its pyramid levels, masks, thumbnails and labels. */
#ifndef HT_FORMATS_TIFF_SERIES_CLASSIFY_H
#define HT_FORMATS_TIFF_SERIES_CLASSIFY_H

#include "formats/tiff/container/page.h"

/* Sets each page's role, mask and smaller level, so that at least one is a full page. A role that
 * is already set stays. `aperio` is needed since Aperio's levels and thumbnail have no flag. */
void ht_tiff_classify(ht_tiff_page *pages, int64_t count, bool aperio);

#endif
