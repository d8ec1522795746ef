/* Choosing the blocks in which a page is served, and the memory that reading them takes. */
#ifndef HT_FORMATS_TIFF_READ_BLOCKING_H
#define HT_FORMATS_TIFF_READ_BLOCKING_H

#include "base/type.h"
#include "formats/tiff/read/source.h"

/* Completes the `blocking` of a source that has its other fields and `blocking.planar`. A pixel of
 * a chunk takes `pixel_bytes` once it is decoded. */
bool ht_tiff_choose_blocking(const ht_tiff_source *state, const ht_tiff_page *page,
                             int64_t pixel_bytes, ht_source *source, GError **error);

/* The memory for one row of a chunk, once it is unpacked. */
static inline int64_t ht_tiff_unpacked_bytes(const ht_tiff_page *page, int64_t width)
{
    return width * ht_tiff_chunk_samples(page) * ht_facts(ht_tiff_page_type(page))->bytes;
}

/* The memory for that row, and for its colours from a palette. */
static inline int64_t ht_tiff_spare_bytes(const ht_tiff_page *page, int64_t width)
{
    return ht_tiff_unpacked_bytes(page, width) + width * (ht_tiff_chunk_samples(page) + 2);
}

#endif
