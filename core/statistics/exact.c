/* Schoolbook arithmetic on 64-bit limbs. The variance's numerator is worked out exactly too, so
 * rounding happens only in the last division and square root. */
#include "statistics/exact.h"

#include <math.h>

void ht_exact_add(uint64_t *limbs, int count, __uint128_t size, int shift, bool subtract)
{
    int first = shift / 64, bits = shift % 64;
    const uint64_t parts[3] = {(uint64_t)(size << bits), (uint64_t)(size << bits >> 64),
                               bits ? (uint64_t)(size >> (128 - bits)) : 0};
    __int128_t carry = 0;
    for (int i = 0; first + i < count && (i < 3 || carry); i++) {
        __int128_t part = i < 3 ? parts[i] : 0;
        carry += limbs[first + i] + (subtract ? -part : part);
        limbs[first + i] = (uint64_t)carry;
        carry >>= 64;
    }
}

/* The number must not be negative. */
static long double value_of(const uint64_t *limbs, int count)
{
    long double value = 0;
    while (count-- > 0)
        value = value * 0x1p64L + limbs[count];
    return value;
}

void ht_exact_moments(const uint64_t *sum, const uint64_t *squares, int count, int unit,
                      int64_t samples, double *mean, double *deviation)
{
    bool negative = sum[count - 1] >> 63;
    uint64_t size[HT_MAX_LIMBS] = {0};
    for (int i = 0; i < count; i++)
        ht_exact_add(size, count, sum[i], 64 * i, negative);
    *mean = (double)ldexpl(value_of(size, count) / (negative ? -samples : samples), unit);

    /* samples * squares - sum^2. The terms may cancel in all but their last bits. */
    uint64_t spread[HT_MAX_LIMBS] = {0};
    for (int i = 0; i < 2 * count; i++)
        ht_exact_add(spread, 2 * count, (__uint128_t)squares[i] * samples, 64 * i, false);
    for (int i = 0; i < count; i++)
        for (int j = 0; size[i] && j < count; j++)
            ht_exact_add(spread, 2 * count, (__uint128_t)size[i] * size[j], 64 * (i + j), true);
    *deviation = (double)ldexpl(sqrtl(value_of(spread, 2 * count)) / samples, unit);
}
