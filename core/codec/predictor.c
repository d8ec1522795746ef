/* Predicting has no chain from one sample to the next. Restoring is a running sum, which vectors
 * can do if a whole number of pixels fills them. */
#include "codec/predictor.h"

#include <glib.h>
#include <string.h>

#include "codec/loops.h"
#include "codec/samples.h"

/* ---- Predicting ---- */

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

void ht_predict_horizontal(uint8_t *to, const uint8_t *from, int64_t count, int bytes, int step)
{
    FOR_EACH_SIZE(bytes, subtract_left, to, from, count, step);
}

void ht_predict_float(uint8_t *to, const uint8_t *from, int64_t count, int bytes, int step,
                      uint8_t *spare)
{
    FOR_EACH_SIZE(bytes, split_bytes, spare, from, count);
    subtract_left(to, spare, count * bytes, step, 1);
}

/* ---- Restoring ---- */

typedef uint64_t words __attribute__((vector_size(16)));
typedef words loose_words __attribute__((aligned(1), may_alias));
typedef uint8_t lanes8 __attribute__((vector_size(16)));
typedef uint16_t lanes16 __attribute__((vector_size(16)));
typedef uint32_t lanes32 __attribute__((vector_size(16)));

SPECIALISED words add_samples(words a, words b, int bytes)
{
    return bytes == 1   ? (words)((lanes8)a + (lanes8)b)
           : bytes == 2 ? (words)((lanes16)a + (lanes16)b)
           : bytes == 4 ? (words)((lanes32)a + (lanes32)b)
                        : (words)(a + b);
}

/* Sums the pixels within each word by shifts, and then adds the totals of the words before it. */
SPECIALISED void accumulate_words(loose_words *row, int64_t count, int pixel_bytes, int bytes)
{
    words before = {0, 0};
    for (int64_t i = 0; i < count; i++) {
        words sums = row[i];
#pragma GCC unroll 3
        for (int bits = 8 * pixel_bytes; bits < 64; bits *= 2)
            sums = add_samples(sums, sums << bits, bytes);
        words totals = sums >> (64 - 8 * pixel_bytes);
#pragma GCC unroll 3
        for (int bits = 8 * pixel_bytes; bits < 64; bits *= 2)
            totals |= totals << bits;
        row[i] = add_samples(add_samples(sums, (words){0, totals[0]}, bytes), before, bytes);
        totals = add_samples(totals, (words){totals[1], totals[0]}, bytes);
        before = add_samples(before, totals, bytes);
    }
}

/* Restores the start of a row, and returns how many samples of it need nothing more. */
SPECIALISED int64_t accumulate_vectors(void *row, int64_t count, int step, int bytes)
{
    const int64_t vectors = count * bytes / (int64_t)sizeof(words);
    switch (G_BYTE_ORDER == G_LITTLE_ENDIAN ? step * bytes : 0) {
    case 1: accumulate_words(row, vectors, 1, bytes); break;
    case 2: accumulate_words(row, vectors, 2, bytes); break;
    case 4: accumulate_words(row, vectors, 4, bytes); break;
    case 8: accumulate_words(row, vectors, 8, bytes); break;
    default: return step;
    }
    return MAX(vectors * (int64_t)sizeof(words) / bytes, step);
}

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
        const int64_t last = accumulate_vectors(samples, count, step, sizeof(type)) - step;        \
        samples += last;                                                                           \
        count -= last;                                                                             \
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

void ht_unpredict_horizontal(void *row, int64_t count, int bytes, int step)
{
    switch (bytes) {
    case 1: accumulate_8(row, count, step); break;
    case 2: accumulate_16(row, count, step); break;
    case 4: accumulate_32(row, count, step); break;
    default: accumulate_64(row, count, step); break;
    }
}

void ht_unpredict_float(uint8_t *restrict row, int64_t count, int bytes, int step,
                        uint8_t *restrict spare)
{
    memcpy(spare, row, count * bytes);
    accumulate_8(spare, count * bytes, step);
    if (bytes == 4) {
        for (int64_t i = 0; i < count; i++) {
            uint32_t word = (uint32_t)spare[i] << 24 | spare[count + i] << 16 |
                            spare[2 * count + i] << 8 | spare[3 * count + i];
            memcpy(row + 4 * i, &word, 4);
        }
        return;
    }
    for (int byte = 0; byte < bytes; byte++)
        ht_copy_samples(row + (G_BYTE_ORDER == G_BIG_ENDIAN ? byte : bytes - 1 - byte), bytes,
                        spare + byte * count, 1, count, 1);
}
