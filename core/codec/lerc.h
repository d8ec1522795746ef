/* The two cases in which LERC needs more than libtiff does for it. */
#ifndef HT_CODEC_LERC_H
#define HT_CODEC_LERC_H

#include "codec/codec.h"

/* Decodes a block of interleaved float32 or float64. Such blocks hold NaN as masks, which libtiff
 * 4.5 cannot read. `wrapping` is none, or the deflate or zstd that was applied on top of LERC. */
bool ht_lerc_decode(const ht_block_form *form, ht_compression wrapping, ht_bytes stored, void *to,
                    GError **error);

/* liblerc ends a Huffman-coded block with a spare word that it never sets, so four bytes of the
 * heap would reach the file. This zeroes them, in a block of 8-bit samples with no mask. */
void ht_lerc_scrub(uint8_t *block, int64_t bytes);

#endif
