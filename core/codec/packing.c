/* Bilevel images are the common case, so single bits are moved eight at a time, by a multiplication
 * that gathers or spreads them. Other depths go through a word of waiting bits. */
#include "codec/packing.h"

#include <glib.h>
#include <math.h>
#include <string.h>

#include "codec/loops.h"

/* ---- Packing ---- */

/* Returns all the samples ORed together. */
SPECIALISED uint64_t pack_bits(uint8_t *to, const uint8_t *from, int64_t count, int bits, int bytes)
{
    uint64_t seen = 0, waiting = 0;
    int held = 0;
    for (int64_t i = 0; i < count; i++) {
        uint64_t sample = load(from, i, bytes);
        seen |= sample;
        waiting = waiting << bits | sample;
        for (held += bits; held >= 8; held -= 8)
            *to++ = waiting >> (held - 8);
    }
    if (held)
        *to = waiting << (8 - held);
    return seen;
}

/* Takes the low bit of each byte, eight at a time: the product gathers them in its top byte. */
static bool pack_single_bits(uint8_t *to, const uint8_t *from, int64_t count)
{
    const uint64_t low_bits = 0x0101010101010101;
    uint64_t seen = 0;
    for (int64_t i = 0; i < count; i += 8) {
        uint64_t eight = 0;
        if (i + 8 <= count)
            memcpy(&eight, from + i, 8);
        else
            memcpy(&eight, from + i, count - i);
        seen |= eight;
        *to++ = (GUINT64_FROM_LE(eight) & low_bits) * 0x8040201008040201 >> 56;
    }
    return (seen & ~low_bits) == 0;
}

bool ht_pack_bits(uint8_t *to, const uint8_t *from, int64_t count, int bytes, int bits)
{
    if (bits == 1 && bytes == 1)
        return pack_single_bits(to, from, count);
    return FOR_EACH_SIZE(bytes, pack_bits, to, from, count, bits) >> bits == 0;
}

/* ---- Unpacking ---- */

static void unpack_single_bits(const uint8_t *row, int64_t first, int64_t count, uint8_t *to)
{
    int64_t i = 0;
    for (; first % 8 == 0 && i + 8 <= count; i += 8) {
        /* The product holds the byte eight times, each one bit further on. */
        uint64_t spread = (row[(first + i) / 8] * UINT64_C(0x8040201008040201)) >> 7;
        spread = GUINT64_TO_LE(spread & UINT64_C(0x0101010101010101));
        memcpy(to + i, &spread, 8);
    }
    for (; i < count; i++)
        to[i] = row[(first + i) / 8] >> (7 - (first + i) % 8) & 1;
}

/* Turns one sign bit, 7 bits of exponent and 16 of fraction into the bits of a float32. */
static uint32_t widen_float24(uint32_t value)
{
    uint32_t sign = value >> 23 << 31, exponent = value >> 16 & 0x7f, fraction = value & 0xffff;
    if (exponent > 0)
        return sign | (exponent == 0x7f ? 0xff : exponent + 64) << 23 | fraction << 7;
    float tiny = ldexpf((float)fraction, -78);
    memcpy(&value, &tiny, sizeof value);
    return sign | value;
}

static inline uint64_t packed_sample(const uint8_t *row, int64_t index, int bits, bool lowest_first)
{
    const uint8_t *at = row + index * bits / 8;
    if (lowest_first)
        return at[0] | at[1] << 8 | at[2] << 16;
    int have = 8 - (int)(index * bits % 8);
    uint64_t value = *at++ & ((1U << have) - 1);
    for (; have + 8 <= bits; have += 8)
        value = value << 8 | *at++;
    return have >= bits ? value >> (have - bits)
                        : value << (bits - have) | *at >> (8 - (bits - have));
}

void ht_unpack_bits(ht_packing packing, const uint8_t *row, int64_t first, int64_t count, void *to)
{
    const int bits = packing.bits;
    const bool is_float = packing.is_float, lowest_first = packing.lowest_first;
    if (bits == 1 && !packing.is_signed) {
        unpack_single_bits(row, first, count, to);
        return;
    }
    uint64_t sign = packing.is_signed ? UINT64_C(1) << (bits - 1) : 0;
    for (int64_t i = 0; i < count; i++) {
        uint64_t value = (packed_sample(row, first + i, bits, lowest_first) ^ sign) - sign;
        if (bits <= 8)
            ((uint8_t *)to)[i] = value;
        else if (bits <= 16)
            ((uint16_t *)to)[i] = value;
        else if (bits <= 32)
            ((uint32_t *)to)[i] = is_float ? widen_float24(value) : value;
        else
            ((uint64_t *)to)[i] = value;
    }
}
