/* libtiff as the decoder of the schemes that know about pixels: JPEG, fax, WebP, LERC and the rest.
 * This is not in core/codec, since libtiff takes its tables and options from the page's
 * directory. */
#ifndef HT_FORMATS_TIFF_CONTAINER_LIBTIFF_H
#define HT_FORMATS_TIFF_CONTAINER_LIBTIFF_H

#include "formats/tiff/container/page.h"

/* A handle on one page, for one thread at a time. It is of no use after an error. What it decodes
 * is in host order, with no predictor. */
typedef struct ht_tiff_libtiff ht_tiff_libtiff;

ht_tiff_libtiff *ht_tiff_libtiff_open(const ht_tiff_file *file, const ht_tiff_page *page,
                                      GError **error);
void ht_tiff_libtiff_free(ht_tiff_libtiff *self);

/* Some schemes decode to other samples than the tags say. This corrects the page to match. */
bool ht_tiff_libtiff_correct(const ht_tiff_file *file, ht_tiff_page *page, GError **error);

/* Decodes all of a chunk from its stored bytes, which old JPEG does not need. */
bool ht_tiff_libtiff_chunk(ht_tiff_libtiff *self, int64_t chunk, void *stored, int64_t stored_bytes,
                           void *to, GError **error);

/* Decodes one line of a strip, which must be the first or follow the one decoded before. */
bool ht_tiff_libtiff_line(ht_tiff_libtiff *self, int64_t chunk, int64_t line, void *to,
                          GError **error);

#endif
