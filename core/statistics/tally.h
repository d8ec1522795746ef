/* The reducer's inner loops. A tally holds one thread's counts and sums for one band of one cell.
 * Only reducer.c and tally.c include this header. */
#ifndef HT_STATISTICS_TALLY_H
#define HT_STATISTICS_TALLY_H

#include <glib.h>
#include <math.h>

#include "base/region.h"

enum {
    HT_TALLY_LIMIT = 1 << 22, /* samples whose squares fit in 128 bits */
    EXPONENTS = 2047,         /* of a finite double, which is mantissa * 2^(exponent - BIAS) */
    BIAS = 1075
};

/* The shape of the statistics that a request asks for. */
typedef struct layout {
    int64_t cell_width, cell_height, planes, rows, columns, summaries;
    int bins;
    double low;
    bool ranged; /* the bins span each summary's extremes, and are filled in a second sweep */
    bool small;  /* samples are integers of up to 16 bits */
    int lowest_exponent, highest_exponent;
    int limbs; /* of a sum, in units of 2^(lowest_exponent - BIAS); squares have twice as many */
} layout;

typedef struct extremes {
    int64_t count;
    double min, max;
} extremes;

/* One thread's sums since it last added them to the totals. */
typedef struct tally {
    extremes seen;
    int first_exponent, last_exponent;
    struct {
        __int128_t sum;
        __uint128_t squares;
    } mantissas[EXPONENTS];
    uint32_t histogram[];
} tally;

/* Samples of one row and band. */
typedef struct row {
    const char *data;
    int64_t step, count;
} row;

/* The bins of one histogram: bin i starts at low + i * step. */
typedef struct scale {
    double low, step;
    int bins;
    bool second_sweep;
} scale;

static inline void add_extremes(extremes *to, extremes more)
{
    *to = (extremes){to->count + more.count, MIN(to->min, more.min), MAX(to->max, more.max)};
}

static inline int bin_of(scale scale, double value)
{
    double place = scale.step > 0 ? (value / 2 - scale.low / 2) / scale.step * 2 : 0;
    int bin = (int)CLAMP(place, 0, scale.bins - 1);
    /* Rounding may have crossed an edge. */
    if (bin > 0 && value < scale.low + bin * scale.step && isfinite(bin * scale.step))
        return bin - 1;
    return bin +
           (scale.step > 0 && bin < scale.bins - 1 && value >= scale.low + (bin + 1) * scale.step);
}

/* Adds a row. Empty the tally before it holds more than HT_TALLY_LIMIT samples. */
void ht_tally_row(tally *tally, const layout *layout, scale scale, ht_type type, row row);

/* Tallies all of `view` by counting each value, and works out the sums from the counts. That is
 * quicker if there is a bin for every value of the type and many samples for each. Otherwise this
 * does nothing and returns false. */
bool ht_tally_by_counting(tally *tally, const layout *layout, const ht_view *view);

#endif
