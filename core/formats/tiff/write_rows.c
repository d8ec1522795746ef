#include "formats/tiff/write_rows.h"

#include <string.h>

#include "base/type.h"

/* These loops see every sample. Each is inlined with a constant sample size, and works in runs of
 * a constant length, which is what compilers need to use vectors at -O2. */
#define SPECIALISED static inline __attribute__((always_inline))
#define FOR_EACH_SIZE(bytes, function, ...)                                                        \
    ((bytes) == 1   ? function(__VA_ARGS__, 1)                                                     \
     : (bytes) == 2 ? function(__VA_ARGS__, 2)                                                     \
     : (bytes) == 4 ? function(__VA_ARGS__, 4)                                                     \
                    : function(__VA_ARGS__, 8))

enum { RUN = 16 };

typedef uint16_t loose16 __attribute__((aligned(1), may_alias));
typedef uint32_t loose32 __attribute__((aligned(1), may_alias));
typedef uint64_t loose64 __attribute__((aligned(1), may_alias));

SPECIALISED uint64_t load(const uint8_t *row, int64_t i, int bytes)
{
    switch (bytes) {
    case 1: return row[i];
    case 2: return ((const loose16 *)row)[i];
    case 4: return ((const loose32 *)row)[i];
    default: return ((const loose64 *)row)[i];
    }
}

SPECIALISED void store(uint8_t *row, int64_t i, uint64_t value, int bytes)
{
    switch (bytes) {
    case 1: row[i] = value; break;
    case 2: ((loose16 *)row)[i] = value; break;
    case 4: ((loose32 *)row)[i] = value; break;
    default: ((loose64 *)row)[i] = value;
    }
}

SPECIALISED void subtract_left(uint8_t *restrict to, const uint8_t *restrict from, int64_t count,
                               int64_t step, int bytes)
{
    memcpy(to, from, step * bytes);
    int64_t i = step;
    for (; i + RUN <= count; i += RUN)
        for (int64_t k = 0; k < RUN; k++)
            store(to, i + k, load(from, i + k, bytes) - load(from, i + k - step, bytes), bytes);
    for (; i < count; i++)
        store(to, i, load(from, i, bytes) - load(from, i - step, bytes), bytes);
}

/* The first step of the floating-point predictor: all the top bytes, then all the next. */
SPECIALISED void split_bytes(uint8_t *restrict to, const uint8_t *restrict from, int64_t count,
                             int bytes)
{
    for (int byte = 0; byte < bytes; byte++, to += count) {
        int shift = 8 * (bytes - 1 - byte);
        int64_t i = 0;
        for (; i + RUN <= count; i += RUN)
            for (int64_t k = 0; k < RUN; k++)
                to[i + k] = bytes == 8 ? load(from, i + k, bytes) >> shift
                                       : (uint32_t)load(from, i + k, bytes) >> shift;
        for (; i < count; i++)
            to[i] = load(from, i, bytes) >> shift;
    }
}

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

bool ht_write_row_is_plain(const ht_write_format *format)
{
    return format->predictor == PREDICTOR_NONE && !ht_write_is_packed(format);
}

bool ht_write_row_convert(const ht_write_format *format, uint8_t *to, const uint8_t *from,
                          uint8_t *spare)
{
    int bytes = ht_facts(format->type)->bytes, bands = ht_write_block_bands(format);
    int64_t count = format->block_width * bands;
    if (format->bits == 1 && bytes == 1)
        return pack_single_bits(to, from, count) || format->photometric == PHOTOMETRIC_MASK;
    if (ht_write_is_packed(format))
        return FOR_EACH_SIZE(bytes, pack_bits, to, from, count, format->bits) >> format->bits == 0;
    if (format->predictor == PREDICTOR_HORIZONTAL) {
        FOR_EACH_SIZE(bytes, subtract_left, to, from, count, bands);
    } else if (format->predictor == PREDICTOR_FLOATINGPOINT) {
        FOR_EACH_SIZE(bytes, split_bytes, spare, from, count);
        subtract_left(to, spare, count * bytes, bands, 1);
    } else {
        memcpy(to, from, count * bytes);
    }
    return true;
}

SPECIALISED void flip_bits(uint8_t *samples, int64_t count, int step, uint64_t ones, int bytes)
{
    int64_t i = 0;
    for (; step == 1 && i + RUN <= count; i += RUN)
        for (int64_t k = 0; k < RUN; k++)
            store(samples, i + k, load(samples, i + k, bytes) ^ ones, bytes);
    for (; i < count; i += step)
        store(samples, i, load(samples, i, bytes) ^ ones, bytes);
}

/* The bits in which a pixel's `sample` differs between memory and the file. */
static uint64_t flipped_bits(const ht_write_format *format, int64_t sample)
{
    if (ht_write_is_inverted(format) && sample == 0)
        return UINT64_MAX >> (64 - format->bits);
    bool chroma = format->photometric == PHOTOMETRIC_CIELAB && (sample == 1 || sample == 2);
    return chroma && ht_type_is_unsigned(format->type) ? UINT64_C(1) << (format->bits - 1) : 0;
}

bool ht_write_flips(const ht_write_format *format)
{
    return flipped_bits(format, 0) || flipped_bits(format, 1);
}

void ht_write_flip(const ht_write_format *format, const ht_view *block)
{
    int bytes = ht_facts(format->type)->bytes, step = ht_write_block_bands(format);
    int64_t count = ht_region_samples(&block->region);
    for (int64_t i = 0; i < step; i++) {
        uint64_t ones = flipped_bits(format, (block->region.start[HT_BAND] + i) % format->samples);
        if (ones)
            FOR_EACH_SIZE(bytes, flip_bits, (uint8_t *)block->data + i * bytes, count - i, step,
                          ones);
    }
}
