/* Decompressing a block that was stored with lzw, deflate, zstd, lzma or packbits. These know
 * nothing of pixels, so a block can be decoded whole, or a few bytes at a time when it is too large
 * for memory. Deflate data has the header and checksum of zlib or of gzip. */
#ifndef HT_CODEC_DECOMPRESS_H
#define HT_CODEC_DECOMPRESS_H

#include "codec/codec.h"

/* Where a block's compressed bytes are, and how to get them. */
typedef struct ht_stored_block {
    ht_compression compression;
    uint64_t offset, bytes;
    bool (*read)(const void *user, uint64_t offset, int64_t bytes, void *to, GError **error);
    const void *user;
    bool gzip; /* as in ht_block_form */
} ht_stored_block;

/* The buffer and the codecs' state for one thread at a time. */
typedef struct ht_decompressor ht_decompressor;

ht_decompressor *ht_decompressor_new(void);
void ht_decompressor_free(ht_decompressor *self);

/* Goes to the start of a block. `block->user` must last while the block is being decoded. */
bool ht_decompress_start(ht_decompressor *self, const ht_stored_block *block, GError **error);

/* Decodes exactly `bytes` more, and holds little of the input at a time. */
bool ht_decompress_part(ht_decompressor *self, void *to, int64_t bytes, GError **error);

/* Call this after the last part, so that the codec reaches and tests its checksum. */
bool ht_decompress_finish(ht_decompressor *self, GError **error);

/* Decodes the block in one call, which is faster than in parts. It must give at least `bytes`, and
 * `to` has room for `room`. */
bool ht_decompress_whole(ht_decompressor *self, void *to, int64_t bytes, int64_t room,
                         GError **error);

/* Decodes a block of deflate, zstd or lzma that must give just `bytes` and come to its proper end.
 * It holds at most HT_EXACT_INPUT_BYTES of the input. */
bool ht_decompress_exactly(ht_decompressor *self, void *to, int64_t bytes, GError **error);

enum { HT_EXACT_INPUT_BYTES = 8 << 20 };

#endif
