/* Deflate with no matches: each byte is replaced by its Huffman code. The differences between noisy
 * samples seldom repeat, so for them this is as small as a search for matches, and much faster. */
#ifndef HT_CODEC_HUFFMAN_H
#define HT_CODEC_HUFFMAN_H

#include "codec/codec.h"

/* How often each byte occurs in a sample of a block. */
typedef struct ht_byte_counts {
    uint32_t of[256];
} ht_byte_counts;

/* Counts the sample's bytes, and returns about how many bytes their codes would take. */
int64_t ht_huffman_estimate(ht_byte_counts *counts, ht_bytes sample);

/* Writes a whole deflate stream with no wrapper, in a code that suits the counts and can hold any
 * byte. Returns its size, or 0 if `room` is too little. */
int64_t ht_huffman_encode(const ht_byte_counts *counts, ht_bytes block, uint8_t *to, int64_t room);

#endif
