/* Samples whose depth is not that of a type, such as 1, 12 or 24 bits. A packed row is a run of
 * bits with no gaps, and the highest bit of each sample comes first. */
#ifndef HT_CODEC_PACKING_H
#define HT_CODEC_PACKING_H

#include <stdbool.h>
#include <stdint.h>

/* Packs `count` unsigned samples of `bytes` bytes each into `bits` bits each, and pads the last
 * byte with zeros. Returns false if a sample does not fit. At a depth of 1, a byte that does not
 * fit still gives its lowest bit. */
bool ht_pack_bits(uint8_t *to, const uint8_t *from, int64_t count, int bytes, int bits);

typedef struct ht_packing {
    int bits;
    bool is_signed;
    bool is_float;     /* of 24 bits, which become float32 */
    bool lowest_first; /* samples of 24 bits have their lowest byte first */
} ht_packing;

/* Unpacks `count` samples of a row, from the one numbered `first`, into the smallest type that
 * holds them. */
void ht_unpack_bits(ht_packing packing, const uint8_t *row, int64_t first, int64_t count, void *to);

#endif
