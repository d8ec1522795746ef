#include "formats/tiff/samples.h"

#include <math.h>
#include <string.h>

#include "base/type.h"

/* Adds to each sample the one `step` before it. The usual steps keep their sums in registers. */
#define DEFINE_ACCUMULATE(name, type)                                                              \
    static inline                                                                                  \
        __attribute__((always_inline)) void name##_few(type samples[], int64_t count, int step)    \
    {                                                                                              \
        type a = 0, b = 0, c = 0, d = 0;                                                           \
        for (int64_t i = 0; i < count; i += step) {                                                \
            samples[i] = a += samples[i];                                                          \
            if (step > 1)                                                                          \
                samples[i + 1] = b += samples[i + 1];                                              \
            if (step > 2)                                                                          \
                samples[i + 2] = c += samples[i + 2];                                              \
            if (step > 3)                                                                          \
                samples[i + 3] = d += samples[i + 3];                                              \
        }                                                                                          \
    }                                                                                              \
    static void name(type samples[], int64_t count, int step)                                      \
    {                                                                                              \
        switch (step) {                                                                            \
        case 1: name##_few(samples, count, 1); break;                                              \
        case 2: name##_few(samples, count, 2); break;                                              \
        case 3: name##_few(samples, count, 3); break;                                              \
        case 4: name##_few(samples, count, 4); break;                                              \
        default:                                                                                   \
            for (int64_t i = step; i < count; i++)                                                 \
                samples[i] += samples[i - step];                                                   \
        }                                                                                          \
    }

DEFINE_ACCUMULATE(accumulate_8, uint8_t)
DEFINE_ACCUMULATE(accumulate_16, uint16_t)
DEFINE_ACCUMULATE(accumulate_32, uint32_t)
DEFINE_ACCUMULATE(accumulate_64, uint64_t)

static void undo_differences(void *line, int64_t count, int bytes, int step)
{
    switch (bytes) {
    case 1: accumulate_8(line, count, step); break;
    case 2: accumulate_16(line, count, step); break;
    case 4: accumulate_32(line, count, step); break;
    default: accumulate_64(line, count, step); break;
    }
}

/* The line holds the differences of all the highest bytes, then of all the next, and so on. */
static void undo_float_differences(uint8_t *restrict line, int64_t count, int bytes, int step,
                                   uint8_t *restrict spare)
{
    memcpy(spare, line, count * bytes);
    accumulate_8(spare, count * bytes, step);
    if (bytes == 4) {
        for (int64_t i = 0; i < count; i++) {
            uint32_t word = (uint32_t)spare[i] << 24 | spare[count + i] << 16 |
                            spare[2 * count + i] << 8 | spare[3 * count + i];
            memcpy(line + 4 * i, &word, 4);
        }
        return;
    }
    for (int byte = 0; byte < bytes; byte++)
        ht_tiff_copy_samples(line + (G_BYTE_ORDER == G_BIG_ENDIAN ? byte : bytes - 1 - byte), bytes,
                             spare + byte * count, 1, count, 1);
}

void ht_tiff_restore_lines(const ht_tiff_file *file, const ht_tiff_page *page, uint8_t *lines,
                           int64_t count, int64_t line_bytes, uint8_t *spare)
{
    if (page->bits % 8 != 0)
        return;
    int bytes = page->bits / 8, step = ht_tiff_chunk_samples(page);
    int64_t samples = line_bytes / bytes;
    for (uint8_t *line = lines; count-- > 0; line += line_bytes) {
        if (page->predictor == PREDICTOR_FLOATINGPOINT) {
            undo_float_differences(line, samples, bytes, step, spare);
            continue;
        }
        ht_tiff_file_to_host(file, line, samples, bytes);
        if (page->predictor == PREDICTOR_HORIZONTAL)
            undo_differences(line, samples, bytes, step);
    }
}

static bool is_subsampled(const ht_tiff_page *page)
{
    return page->subsampling[0] * page->subsampling[1] > 1;
}

bool ht_tiff_page_is_packed(const ht_tiff_page *page)
{
    return page->bits != 8 * ht_facts(ht_tiff_page_type(page))->bytes || is_subsampled(page);
}

/* A group of pixels is stored as its lumas, row by row, then its two chromas. */
static void unpack_groups(const ht_tiff_page *page, const uint8_t *line, int row, int64_t first,
                          int64_t count, uint8_t *to)
{
    int64_t across = page->subsampling[0], lumas = across * page->subsampling[1];
    for (int64_t x = first; x < first + count; x++) {
        const uint8_t *group = line + (x >> (across / 2)) * (lumas + 2);
        *to++ = group[row * across + (x & (across - 1))];
        *to++ = group[lumas];
        *to++ = group[lumas + 1];
    }
}

static void unpack_single_bits(const uint8_t *line, int64_t first, int64_t count, uint8_t *to)
{
    int64_t i = 0;
    for (; first % 8 == 0 && i + 8 <= count; i += 8) {
        /* The product holds the byte eight times, each one bit further on. */
        uint64_t spread = (line[(first + i) / 8] * UINT64_C(0x8040201008040201)) >> 7;
        spread = GUINT64_TO_LE(spread & UINT64_C(0x0101010101010101));
        memcpy(to + i, &spread, 8);
    }
    for (; i < count; i++)
        to[i] = line[(first + i) / 8] >> (7 - (first + i) % 8) & 1;
}

/* One sign bit, 7 of exponent and 16 of fraction, as the bits of a float. */
static uint32_t widen_float24(uint32_t value)
{
    uint32_t sign = value >> 23 << 31, exponent = value >> 16 & 0x7f, fraction = value & 0xffff;
    if (exponent > 0)
        return sign | (exponent == 0x7f ? 0xff : exponent + 64) << 23 | fraction << 7;
    float tiny = ldexpf((float)fraction, -78);
    memcpy(&value, &tiny, sizeof value);
    return sign | value;
}

/* Odd depths are a run of bits, highest first, but for three bytes that come `lowest_first`. */
static inline uint64_t packed_sample(const uint8_t *line, int64_t index, int bits,
                                     bool lowest_first)
{
    const uint8_t *at = line + index * bits / 8;
    if (lowest_first)
        return at[0] | at[1] << 8 | at[2] << 16;
    int have = 8 - (int)(index * bits % 8);
    uint64_t value = *at++ & ((1U << have) - 1);
    for (; have + 8 <= bits; have += 8)
        value = value << 8 | *at++;
    return have >= bits ? value >> (have - bits)
                        : value << (bits - have) | *at >> (8 - (bits - have));
}

void ht_tiff_unpack(const ht_tiff_page *page, const uint8_t *line, int row, int64_t first,
                    int64_t count, void *to)
{
    if (is_subsampled(page)) {
        unpack_groups(page, line, row, first, count, to);
        return;
    }
    int bits = page->bits;
    first *= ht_tiff_chunk_samples(page);
    count *= ht_tiff_chunk_samples(page);
    if (bits == 1 && page->format == SAMPLEFORMAT_UINT) {
        unpack_single_bits(line, first, count, to);
        return;
    }
    /* Floats of 24 bits are in host order by now. GDAL stores such integers the other way round. */
    bool is_float = page->format == SAMPLEFORMAT_IEEEFP;
    bool lowest_first = bits == 24 && is_float == (G_BYTE_ORDER == G_LITTLE_ENDIAN);
    uint64_t sign = page->format == SAMPLEFORMAT_INT ? UINT64_C(1) << (bits - 1) : 0;
    for (int64_t i = 0; i < count; i++) {
        uint64_t value = (packed_sample(line, first + i, bits, lowest_first) ^ sign) - sign;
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

void ht_tiff_copy_samples(void *to, int64_t to_step, const void *from, int64_t from_step,
                          int64_t count, int bytes)
{
    static const ht_type of_size[] = {
        [1] = HT_UINT8, [2] = HT_UINT16, [4] = HT_UINT32, [8] = HT_UINT64};
    ht_view target = {to, of_size[bytes], {.end = {count, 1, 1, 1, 1}}, {to_step * bytes}};
    ht_view origin = {(void *)from, target.type, target.region, {from_step * bytes}};
    ht_view_copy(&target, &origin);
}

void ht_tiff_flip_samples(void *samples, int64_t step, int64_t count, int bytes, uint64_t flipped)
{
    int64_t i = 0;
    if (bytes == 1 && step == 1) {
        for (uint64_t word; i + 8 <= count; i += 8) {
            memcpy(&word, (uint8_t *)samples + i, 8);
            word ^= flipped * UINT64_C(0x0101010101010101);
            memcpy((uint8_t *)samples + i, &word, 8);
        }
    }
    for (i *= step; i < count * step; i += step) {
        switch (bytes) {
        case 1: ((uint8_t *)samples)[i] ^= flipped; break;
        case 2: ((uint16_t *)samples)[i] ^= flipped; break;
        case 4: ((uint32_t *)samples)[i] ^= flipped; break;
        default: ((uint64_t *)samples)[i] ^= flipped; break;
        }
    }
}
