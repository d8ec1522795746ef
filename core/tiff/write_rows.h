/* What happens to a row of samples before the codec. Samples need not be aligned. */
#ifndef HT_TIFF_WRITE_ROWS_H
#define HT_TIFF_WRITE_ROWS_H

#include "tiff/write_format.h"

/* Whether a row is the same in the file as in memory, min-is-white aside. */
bool ht_write_row_is_plain(const ht_write_format *format);

/* Packs, predicts or copies one row of a block. `spare` has room for a row. Returns false if a
 * sample does not fit the format's bits. */
bool ht_write_row_convert(const ht_write_format *format, uint8_t *to, const uint8_t *from,
                          uint8_t *spare);

/* Turns every `step`th of `count` samples from 0 as black to 0 as white. */
void ht_write_invert(const ht_write_format *format, uint8_t *samples, int64_t count, int step);

#endif
