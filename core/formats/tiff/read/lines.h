/* From the decoded lines of a chunk to samples of an ht_type. */
#ifndef HT_FORMATS_TIFF_READ_LINES_H
#define HT_FORMATS_TIFF_READ_LINES_H

#include "formats/tiff/container/page.h"

/* Undoes the predictor and the byte order of `count` lines in place. `spare` holds one line, and is
 * needed only by the floating-point predictor. */
void ht_tiff_restore_lines(const ht_tiff_file *file, const ht_tiff_page *page, uint8_t *lines,
                           int64_t count, int64_t line_bytes, uint8_t *spare);

/* Whether a restored line is anything but an array of the page's type. */
bool ht_tiff_page_is_packed(const ht_tiff_page *page);

/* Unpacks `count` pixels, from the one numbered `first`. A subsampled line has several rows, and
 * `row` chooses among them. Otherwise it is 0. */
void ht_tiff_unpack(const ht_tiff_page *page, const uint8_t *line, int row, int64_t first,
                    int64_t count, void *to);

#endif
