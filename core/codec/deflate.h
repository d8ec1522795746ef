/* Writing deflate, at a given level or by whichever encoder suits the block. */
#ifndef HT_CODEC_DEFLATE_H
#define HT_CODEC_DEFLATE_H

#include "codec/codec.h"

/* The encoders' state for one thread at a time. */
typedef struct ht_deflater ht_deflater;

ht_deflater *ht_deflater_new(void);
void ht_deflater_free(ht_deflater *deflater);

/* About how much memory a deflater takes at this level. */
int64_t ht_deflater_bytes(int level);

/* Writes the block into `output`, which has room for ht_block_bound. Returns how many bytes that
 * took, or 0 if there is no memory. */
int64_t ht_deflate(ht_deflater *deflater, const ht_block_form *form, ht_bytes block,
                   const ht_scratch *output);

#endif
