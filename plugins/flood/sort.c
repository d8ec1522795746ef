/* A radix sort from the least significant digit, which skips a digit that all records agree on. */
#include "sort.h"

#include <string.h>

enum { DIGIT_BITS = 11, BINS = 1 << DIGIT_BITS, DIGITS = 3 };

static uint32_t digit_of(int32_t word, int digit)
{
    return ((uint32_t)word ^ 0x80000000U) >> (digit * DIGIT_BITS) & (BINS - 1);
}

static void distribute(const ht_record *from, ht_record *to, int64_t count, int word, int digit,
                       uint32_t *bins)
{
    for (uint32_t bin = 0, start = 0; bin < BINS; bin++) {
        uint32_t size = bins[bin];
        bins[bin] = start;
        start += size;
    }
    for (int64_t i = 0; i < count; i++)
        to[bins[digit_of(from[i].words[word], digit)]++] = from[i];
}

void ht_sort_records(ht_record *records, ht_record *spare, int64_t count, int least, int most)
{
    ht_record *from = records, *to = spare;
    for (int word = least; word <= most && count > 1; word++) {
        uint32_t bins[DIGITS][BINS] = {0};
        for (int64_t i = 0; i < count; i++) {
            const int32_t value = from[i].words[word];
            bins[0][digit_of(value, 0)]++;
            bins[1][digit_of(value, 1)]++;
            bins[2][digit_of(value, 2)]++;
        }
        for (int digit = 0; digit < DIGITS; digit++) {
            if (bins[digit][digit_of(from->words[word], digit)] == count)
                continue;
            distribute(from, to, count, word, digit, bins[digit]);
            ht_record *sorted = to;
            to = from;
            from = sorted;
        }
    }
    if (from != records)
        memcpy(records, from, count * sizeof *records);
}
