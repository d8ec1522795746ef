/* A search for deflate's matches that suits noisy 16-bit samples. The block is cut into pairs of
 * samples, and each pair either repeats two earlier samples or stays literal. Longer matches are
 * rare in such samples, and with only one length no pair has to wait for the one before. */
#ifndef HT_CODEC_PAIRS_H
#define HT_CODEC_PAIRS_H

#include "codec/codec.h"

enum { HT_PAIR_BYTES = 4, HT_MOST_PAIRS = 1 << 18, HT_PAIR_HASH_BITS = 14 };

typedef struct ht_pairs {
    uint16_t latest[1 << HT_PAIR_HASH_BITS]; /* the low bits of a sample's index, by hash */
    uint16_t distances[HT_MOST_PAIRS];       /* in bytes, and 0 for a pair that stays literal */
} ht_pairs;

/* Fills in a distance for each whole pair. Returns false if the block has too few or too many
 * pairs, or has long matches that another search would gain from. */
bool ht_pairs_find(ht_pairs *pairs, ht_bytes block);

#endif
