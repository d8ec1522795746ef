/* What happens to a row of samples before the codec. Samples need not be aligned. */
#ifndef HT_FORMATS_TIFF_WRITE_ROWS_H
#define HT_FORMATS_TIFF_WRITE_ROWS_H

#include "formats/tiff/write_format.h"

/* Whether a row is the same in the file as in memory, flipped bits aside. */
bool ht_write_row_is_plain(const ht_write_format *format);

/* Packs, predicts or copies one row of a block. `spare` has room for a row. Returns false if a
 * sample does not fit the format's bits. */
bool ht_write_row_convert(const ht_write_format *format, uint8_t *to, const uint8_t *from,
                          uint8_t *spare);

/* Whether the file has 0 as white, or unsigned Lab's a and b in two's complement. */
bool ht_write_flips(const ht_write_format *format);
/* Makes a dense block so. */
void ht_write_flip(const ht_write_format *format, const ht_view *block);

#endif
