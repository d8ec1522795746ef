/* Keeping stray memory out of LERC blocks. */
#ifndef HT_FORMATS_TIFF_WRITE_LERC_H
#define HT_FORMATS_TIFF_WRITE_LERC_H

#include <stdint.h>

/* liblerc ends a Huffman-coded block with a spare word that it never sets, so four bytes of the
 * heap would reach the file. This zeroes them, in a block of 8-bit samples with no mask. */
void ht_write_lerc_scrub(uint8_t *block, int64_t bytes);

#endif
