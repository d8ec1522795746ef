/* The count, the range and the exact sums of the samples of one band in one row of a table. */
#ifndef HT_TABLE_SUMS_H
#define HT_TABLE_SUMS_H

#include <stdbool.h>
#include <stdint.h>

/* Enough for the sum of 2^63 doubles, with a sign. */
enum { HT_SUM_LIMBS = 36 };

/* An integer of 64-bit limbs, of which only those from `low` up to `high` may be nonzero. */
typedef struct ht_magnitude {
    int low, high;
    uint64_t limbs[2 * HT_SUM_LIMBS];
} ht_magnitude;

/* All zero is the sums of no samples. */
typedef struct ht_sums {
    int64_t count;
    double min, max;
    ht_magnitude positive, negative, squares; /* of the finite samples */
} ht_sums;

/* Samples that follow one another in a block's memory. */
typedef struct ht_span {
    uint32_t offset, length;
} ht_span;

/* How a block holds the samples of a band. Invalid ones are NaN. */
typedef enum ht_sample_form {
    HT_SMALL_UNSIGNED, /* uint32_t, of at most 16 bits, and all valid */
    HT_SMALL_FLOATS,   /* float, which are integers of at most 16 bits */
    HT_ANY_FLOATS,
    HT_ANY_DOUBLES
} ht_sample_form;

static inline int64_t ht_sample_form_bytes(ht_sample_form form)
{
    return form == HT_ANY_DOUBLES ? 8 : 4;
}

/* Working memory for one thread. It starts as zeros, and is left so. */
typedef struct ht_sum_bins {
    struct {
        __int128_t sum;
        __uint128_t squares;
    } by_exponent[2048];
} ht_sum_bins;

/* `bins` may be NULL if the samples are small. */
void ht_sums_add(ht_sums *sums, const void *samples, ht_sample_form form, const ht_span *spans,
                 int64_t span_count, ht_sum_bins *bins);

/* Writes the sums into a record, and empties them. */
void ht_sums_put(ht_sums *sums, uint8_t **at);
/* Adds what ht_sums_put wrote. */
void ht_sums_merge(ht_sums *sums, const uint8_t **at);

/* Writes the cells for the mean, min, max, sum, standard deviation and count as csv.h does, and
 * empties the sums. */
char *ht_sums_print(ht_sums *sums, char *to);

#endif
