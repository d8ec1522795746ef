/* What the codecs' loops over samples are built from.
 *
 * Each loop is inlined with a constant sample size, and works in runs of a constant length. That is
 * what compilers need in order to use vector instructions at -O2. */
#ifndef HT_CODEC_LOOPS_H
#define HT_CODEC_LOOPS_H

#include <stdint.h>

#define SPECIALISED static inline __attribute__((always_inline))

/* Calls `function` with the size of a sample as a constant, after its other arguments. */
#define FOR_EACH_SIZE(bytes, function, ...)                                                        \
    ((bytes) == 1   ? function(__VA_ARGS__, 1)                                                     \
     : (bytes) == 2 ? function(__VA_ARGS__, 2)                                                     \
     : (bytes) == 4 ? function(__VA_ARGS__, 4)                                                     \
                    : function(__VA_ARGS__, 8))

enum { RUN = 16 };

/* Samples need not be aligned. */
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

#endif
