/* LERC chunks of interleaved floats. They hold NaN as masks, which libtiff 4.5 cannot read. */
#ifndef HT_FORMATS_TIFF_LERC_H
#define HT_FORMATS_TIFF_LERC_H

#include "formats/tiff/page.h"

/* Decodes `rows` rows of a chunk. `wrapping` is the page's LERC_ADD_COMPRESSION_*. */
bool ht_tiff_lerc_decode(const ht_tiff_page *page, int wrapping, const void *stored,
                         int64_t stored_bytes, int64_t rows, void *to, GError **error);

#endif
