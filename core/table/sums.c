/* Any double is a whole number of units of 2^-1088, so sums in that unit are exact. They have
 * thousands of bits, but real samples touch only two or three limbs, and only those are stored or
 * looked at. Positive and negative terms are kept apart so that no borrow runs through the rest. */
#include "table/sums.h"

#include <math.h>
#include <string.h>

#include "statistics/exact.h"
#include "table/csv.h"
#include "table/record.h"

enum { POINT = 1088, LEAST_EXPONENT = 1075, INFINITE = 2047 };
enum { MOST_BINNED = 1 << 22 }; /* so many squares of 53 bits fit a bin */

static void add(ht_magnitude *to, __uint128_t size, int shift)
{
    if (!size)
        return;
    ht_exact_add(to->limbs, G_N_ELEMENTS(to->limbs), size, shift, false);
    to->low = to->high ? MIN(to->low, shift / 64) : shift / 64;
    to->high = MIN(MAX(to->high, shift / 64 + 3) + 1, (int)G_N_ELEMENTS(to->limbs));
    while (!to->limbs[to->high - 1])
        to->high--;
}

static void empty(ht_sums *self)
{
    ht_magnitude *const all[] = {&self->positive, &self->negative, &self->squares};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++) {
        for (; all[i]->high > all[i]->low; all[i]->high--)
            all[i]->limbs[all[i]->high - 1] = 0;
        all[i]->low = all[i]->high = 0;
    }
    self->count = 0;
}

/* Adding 0 turns -0 into 0, which would otherwise depend on the order of the samples. */
static void add_range(ht_sums *self, int64_t count, double min, double max)
{
    if (!count)
        return;
    self->min = (self->count ? MIN(self->min, min) : min) + 0.0;
    self->max = (self->count ? MAX(self->max, max) : max) + 0.0;
    self->count += count;
}

static void add_terms(ht_sums *self, __int128_t sum, __uint128_t squares, int shift)
{
    add(sum < 0 ? &self->negative : &self->positive, sum < 0 ? -sum : sum, shift);
    add(&self->squares, squares, 2 * shift);
}

/* ---- Samples ---- */

static inline void add_small(ht_sums *self, const void *samples, bool is_float,
                             const ht_span *spans, int64_t span_count)
{
    int64_t count = 0, sum = 0, min = INT64_MAX, max = INT64_MIN;
    uint64_t squares = 0;
    for (const ht_span *span = spans; span < spans + span_count; span++)
        for (int64_t i = span->offset, end = i + span->length; i < end; i++) {
            if (is_float && isnan(((const float *)samples)[i]))
                continue;
            const int64_t value =
                is_float ? (int64_t)((const float *)samples)[i] : ((const uint32_t *)samples)[i];
            count++;
            sum += value;
            squares += value * value;
            min = MIN(min, value);
            max = MAX(max, value);
        }
    add_range(self, count, (double)min, (double)max);
    add_terms(self, sum, squares, POINT);
}

static void empty_bins(ht_sums *self, ht_sum_bins *bins, int low, int high)
{
    for (int i = low; i <= high; i++) {
        add_terms(self, bins->by_exponent[i].sum, bins->by_exponent[i].squares,
                  MAX(i, 1) - LEAST_EXPONENT + POINT);
        bins->by_exponent[i].sum = 0;
        bins->by_exponent[i].squares = 0;
    }
}

/* Samples with one exponent are summed as integers. */
static void add_any(ht_sums *self, const void *samples, bool is_double, const ht_span *spans,
                    int64_t span_count, ht_sum_bins *bins)
{
    int64_t count = 0;
    double min = INFINITY, max = -INFINITY;
    int low = INFINITE, high = 0;
    for (const ht_span *span = spans; span < spans + span_count; span++)
        for (uint32_t i = span->offset, end = i + span->length; i < end; i++) {
            double value = is_double ? ((const double *)samples)[i] : ((const float *)samples)[i];
            if (isnan(value))
                continue;
            if (++count % MOST_BINNED == 0)
                empty_bins(self, bins, low, high);
            min = MIN(min, value);
            max = MAX(max, value);
            uint64_t bits;
            memcpy(&bits, &value, sizeof bits);
            const int exponent = (int)(bits >> 52) & INFINITE;
            if (value == 0 || exponent == INFINITE)
                continue;
            const uint64_t size = (bits << 12 >> 12) | (uint64_t)(exponent > 0) << 52;
            bins->by_exponent[exponent].sum += value < 0 ? -(int64_t)size : (int64_t)size;
            bins->by_exponent[exponent].squares += (__uint128_t)size * size;
            low = MIN(low, exponent);
            high = MAX(high, exponent);
        }
    empty_bins(self, bins, low, high);
    add_range(self, count, min, max);
}

void ht_sums_add(ht_sums *sums, const void *samples, ht_sample_form form, const ht_span *spans,
                 int64_t span_count, ht_sum_bins *bins)
{
    if (form == HT_SMALL_UNSIGNED)
        add_small(sums, samples, false, spans, span_count);
    else if (form == HT_SMALL_FLOATS)
        add_small(sums, samples, true, spans, span_count);
    else
        add_any(sums, samples, form == HT_ANY_DOUBLES, spans, span_count, bins);
}

/* ---- Records ---- */

/* The low bytes of a round number are zero, so the bytes are swapped to make it short. */
static void put_real(uint8_t **at, double number)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    ht_record_put(at, __builtin_bswap64(bits));
}

static double get_real(const uint8_t **at)
{
    const uint64_t bits = __builtin_bswap64((uint64_t)ht_record_get(at));
    double number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

void ht_sums_put(ht_sums *sums, uint8_t **at)
{
    ht_record_put(at, sums->count);
    put_real(at, sums->min);
    put_real(at, sums->max);
    const ht_magnitude *const all[] = {&sums->positive, &sums->negative, &sums->squares};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++) {
        ht_record_put(at, all[i]->low);
        ht_record_put(at, all[i]->high);
        for (int limb = all[i]->low; limb < all[i]->high; limb++)
            ht_record_put(at, all[i]->limbs[limb]);
    }
    empty(sums);
}

void ht_sums_merge(ht_sums *sums, const uint8_t **at)
{
    const int64_t count = (int64_t)ht_record_get(at);
    const double min = get_real(at), max = get_real(at);
    add_range(sums, count, min, max);
    ht_magnitude *const all[] = {&sums->positive, &sums->negative, &sums->squares};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++) {
        const int low = (int)ht_record_get(at), high = (int)ht_record_get(at);
        for (int limb = low; limb < high; limb++)
            add(all[i], ht_record_get(at), 64 * limb);
    }
}

/* ---- Results ---- */

/* The double nearest to a two's complement integer, in units of 2^unit. */
static double nearest(const uint64_t *limbs, int count, int unit)
{
    const bool negative = limbs[count - 1] >> 63;
    uint64_t size[HT_SUM_LIMBS] = {0};
    bool carry = negative;
    for (int i = 0; i < count; i++) {
        size[i] = (negative ? ~limbs[i] : limbs[i]) + carry;
        carry &= !size[i];
    }
    int top = count - 1;
    while (top > 0 && !size[top])
        top--;
    __uint128_t leading = (__uint128_t)size[top] << 64 | (top ? size[top - 1] : 0);
    for (int i = 0; i < top - 1; i++)
        leading |= size[i] != 0; /* this breaks what would seem to be a tie */
    return ldexp(negative ? -(double)leading : (double)leading, unit + 64 * (top - 1));
}

/* The squares have limbs wherever a sample has, even if the samples cancel in the sum. */
static void work_out(const ht_sums *self, double *sum, double *mean, double *deviation)
{
    int low = self->squares.low / 2, high = (self->squares.high + 1) / 2;
    const ht_magnitude *const terms[] = {&self->positive, &self->negative};
    for (size_t i = 0; i < G_N_ELEMENTS(terms); i++) {
        low = terms[i]->high ? MIN(low, terms[i]->low) : low;
        high = MAX(high, terms[i]->high);
    }
    const int count = high + 1 - low; /* one more limb holds the sign */
    uint64_t total[HT_SUM_LIMBS];
    memcpy(total, self->positive.limbs + low, count * sizeof *total);
    for (int i = self->negative.low; i < self->negative.high; i++)
        ht_exact_add(total, count, self->negative.limbs[i], 64 * (i - low), true);
    *sum = nearest(total, count, 64 * low - POINT);
    ht_exact_moments(total, self->squares.limbs + (ptrdiff_t)2 * low, count, 64 * low - POINT,
                     self->count, mean, deviation);
}

char *ht_sums_print(ht_sums *sums, char *to)
{
    double sum = 0, mean = NAN, deviation = NAN;
    if (!sums->count) {
        sums->min = sums->max = NAN;
    } else if (isinf(sums->min) || isinf(sums->max)) {
        sum = mean = sums->min + sums->max;
    } else {
        work_out(sums, &sum, &mean, &deviation);
    }
    const double cells[] = {mean, sums->min, sums->max, sum, deviation};
    for (size_t i = 0; i < G_N_ELEMENTS(cells); i++)
        to = ht_csv_real(to, cells[i]);
    to = ht_csv_integer(to, sums->count);
    empty(sums);
    return to;
}
