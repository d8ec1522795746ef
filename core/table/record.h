/* A record holds what one block knows of one row of a table. It is a list of parts, each a tag and
 * then numbers. Most numbers are small, so each is stored in as many groups of 7 bits as it needs.
 */
#ifndef HT_TABLE_RECORD_H
#define HT_TABLE_RECORD_H

#include <stdint.h>

/* The tag of measured band number k is HT_PART_SUMS + k. */
enum { HT_PART_SHAPE, HT_PART_OUTLINE, HT_PART_SUMS };

/* No part is longer than this. */
enum { HT_MOST_PART_BYTES = 2048 };

static inline void ht_record_put(uint8_t **at, __uint128_t number)
{
    uint8_t *to = *at;
    for (; number >> 64; number >>= 7)
        *to++ = (uint8_t)number | 128;
    uint64_t rest = (uint64_t)number;
    for (; rest >= 128; rest >>= 7)
        *to++ = (uint8_t)rest | 128;
    *to++ = (uint8_t)rest;
    *at = to;
}

static inline __uint128_t ht_record_get(const uint8_t **at)
{
    const uint8_t *from = *at;
    uint64_t low = 0;
    int shift = 0;
    for (; *from & 128 && shift < 56; shift += 7)
        low |= (uint64_t)(*from++ & 127) << shift;
    __uint128_t number = low;
    for (; *from & 128; shift += 7)
        number |= (__uint128_t)(*from++ & 127) << shift;
    *at = from + 1;
    return number | (shift <= 56 ? (uint64_t)*from << shift : (__uint128_t)*from << shift);
}

#endif
