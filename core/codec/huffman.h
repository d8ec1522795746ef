/* Deflate streams of one block, with no matches or with those of pairs.h. The differences between
 * noisy samples seldom repeat, so for them this is as small as a full search, and much faster. */
#ifndef HT_CODEC_HUFFMAN_H
#define HT_CODEC_HUFFMAN_H

#include "codec/pairs.h"

/* How often each byte occurs in a sample of a block. */
typedef struct ht_byte_counts {
    uint32_t of[256];
} ht_byte_counts;

/* Counts the sample's bytes, and returns about how many bytes their codes would take. */
int64_t ht_huffman_estimate(ht_byte_counts *counts, ht_bytes sample);

/* Writes a whole deflate stream with no wrapper, in a code that suits the counts and can hold any
 * byte. Returns its size, or 0 if `room` is too little. */
int64_t ht_huffman_encode(const ht_byte_counts *counts, ht_bytes block, uint8_t *to, int64_t room);

/* The same, with the matches that ht_pairs_find has found in the block. */
int64_t ht_huffman_encode_pairs(const ht_pairs *pairs, ht_bytes block, uint8_t *to, int64_t room);

#endif
