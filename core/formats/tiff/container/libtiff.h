/* libtiff as the decoder of the schemes that know of pixels: JPEG, fax, WebP, LERC and the rest. */
#ifndef HT_FORMATS_TIFF_CONTAINER_LIBTIFF_H
#define HT_FORMATS_TIFF_CONTAINER_LIBTIFF_H

#include "formats/tiff/container/page.h"

/* A handle on one page, for one thread at a time. It is of no use after an error. What it decodes
 * is in host order, with no predictor. */
typedef struct ht_tiff_libtiff ht_tiff_libtiff;

ht_tiff_libtiff *ht_tiff_libtiff_open(const ht_tiff_file *file, const ht_tiff_page *page,
                                      GError **error);
void ht_tiff_libtiff_free(ht_tiff_libtiff *self);

/* Where a scheme decodes to something other than the tags say, makes the page say that. */
bool ht_tiff_libtiff_correct(const ht_tiff_file *file, ht_tiff_page *page, GError **error);

/* Decodes all of a chunk from its stored bytes, which old JPEG does not need. */
bool ht_tiff_libtiff_chunk(ht_tiff_libtiff *self, int64_t chunk, void *stored, int64_t stored_bytes,
                           void *to, GError **error);

/* Decodes the first line of a strip, or the one after the last. */
bool ht_tiff_libtiff_line(ht_tiff_libtiff *self, int64_t chunk, int64_t line, void *to,
                          GError **error);

#endif
