/* Sums that are never rounded, and so do not depend on the order of their terms. Each is a two's
 * complement integer of `count` 64-bit limbs, the lowest first. */
#ifndef HT_STATISTICS_EXACT_H
#define HT_STATISTICS_EXACT_H

#include <stdbool.h>
#include <stdint.h>

/* Enough for 2^63 times the sum of the squares of 2^63 doubles. */
enum { HT_MAX_LIMBS = 72 };

/* Adds `size` times 2^shift, or subtracts it. */
void ht_exact_add(uint64_t *limbs, int count, __uint128_t size, int shift, bool subtract);

/* Computes the mean and the population's standard deviation of `samples` numbers. `sum` is their
 * sum in units of 2^unit, with `count` limbs. `squares` is the sum of their squares, with twice as
 * many. */
void ht_exact_moments(const uint64_t *sum, const uint64_t *squares, int count, int unit,
                      int64_t samples, double *mean, double *deviation);

#endif
