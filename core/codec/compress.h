/* Compressing one block at a time. */
#ifndef HT_CODEC_COMPRESS_H
#define HT_CODEC_COMPRESS_H

#include "codec/codec.h"

/* The buffer and the codecs' state for one thread at a time. It serves blocks of any form. */
typedef struct ht_compressor ht_compressor;

ht_compressor *ht_compressor_new(void);
void ht_compressor_free(ht_compressor *compressor);

/* Whether the installed libraries can write this compression. */
bool ht_can_compress(ht_compression compression);

/* About how much memory a compressor takes while it works on blocks of this form. */
int64_t ht_compressor_bytes(const ht_block_form *form);

/* Replaces *block by its compressed bytes, which last until the compressor is used again. The block
 * may have fewer rows than the form's height. With no compression, it stays as it is. */
bool ht_compress(ht_compressor *compressor, const ht_block_form *form, ht_bytes *block,
                 GError **error);

#endif
