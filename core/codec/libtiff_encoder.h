/* libtiff as the compressor for lzw, packbits, jpeg, webp, lzma, lerc and g4. Use it through
 * compress.h. */
#ifndef HT_CODEC_LIBTIFF_ENCODER_H
#define HT_CODEC_LIBTIFF_ENCODER_H

#include "codec/codec.h"

bool ht_libtiff_can_encode(ht_compression compression);

/* Replaces *block by its compressed bytes, which lie in `output`. */
bool ht_libtiff_encode(const ht_block_form *form, ht_bytes *block, ht_scratch *output,
                       GError **error);

#endif
