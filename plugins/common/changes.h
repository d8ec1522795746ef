/* Where the value changes along a row, as bits for 64 pixels at a time. Give `as` as a constant, so
 * that each function is compiled for that reading alone. */
#ifndef HT_PLUGINS_CHANGES_H
#define HT_PLUGINS_CHANGES_H

#include <halotile/plugin.h>
#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define HT_INLINE static inline __attribute__((always_inline))

enum { HT_WORD = 64 };

/* Bit k of the result is the lowest bit of byte k, of 64 bytes. */
static inline uint64_t ht_lowest_bits(const uint8_t *bytes)
{
    uint64_t bits = 0;
#ifdef __SSE2__
#pragma GCC unroll 4
    for (int k = 0; k < 64; k += 16) {
        const __m128i some = _mm_loadu_si128((const __m128i *)(bytes + k));
        bits |= (uint64_t)_mm_movemask_epi8(_mm_slli_epi16(some, 7)) << k;
    }
#else
#pragma GCC unroll 8
    for (int k = 0; k < 64; k += 8) {
        uint64_t word;
        memcpy(&word, bytes + k, sizeof word);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
        word = __builtin_bswap64(word);
#endif
        bits |= ((word & 0x0101010101010101) * 0x0102040810204080) >> 56 << k;
    }
#endif
    return bits;
}

HT_INLINE double ht_sample_at(const void *samples, int64_t at, ht_reading as)
{
    return as == HT_AS_LABELS  ? (double)((const uint32_t *)samples)[at]
           : as == HT_AS_FLOAT ? (double)((const float *)samples)[at]
                               : ((const double *)samples)[at];
}

/* All invalid samples count as alike. */
HT_INLINE bool ht_are_alike(const void *samples, int64_t a, int64_t b, ht_reading as)
{
    if (as == HT_AS_LABELS)
        return ((const uint32_t *)samples)[a] == ((const uint32_t *)samples)[b];
    if (as == HT_AS_FLOAT) {
        const float one = ((const float *)samples)[a], other = ((const float *)samples)[b];
        return (one == other) | ((one != one) & (other != other));
    }
    const double one = ((const double *)samples)[a], other = ((const double *)samples)[b];
    return (one == other) | ((one != one) & (other != other));
}

/* Bit k says whether sample `at + k` differs from the one after it. */
HT_INLINE uint64_t ht_changes_from(const void *samples, int64_t at, ht_reading as)
{
    uint8_t differs[HT_WORD];
    for (int k = 0; k < HT_WORD; k++)
        differs[k] = !ht_are_alike(samples, at + k, at + k + 1, as);
    return ht_lowest_bits(differs);
}

#endif
