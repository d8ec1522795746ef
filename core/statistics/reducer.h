/* A reducer is a sink that gathers the statistics that a filter asks for with an ht_reduce. Its
 * sums are exact, so the order of tiles changes no bit. */
#ifndef HT_STATISTICS_REDUCER_H
#define HT_STATISTICS_REDUCER_H

#include "base/raster.h"

typedef struct ht_reducer ht_reducer;

/* The most memory that a reducer takes with this many threads; INT64_MAX if that overflows. */
int64_t ht_reducer_bytes(const ht_reduce *request, int threads);

/* Copies the request and its input's description. The sink takes samples of any one type; it
 * leaves out NaN and infinities. */
ht_reducer *ht_reducer_new(const ht_reduce *request);
void ht_reducer_free(ht_reducer *reducer);

/* Places the request's input at this region of a larger image. The sink then takes that image's
 * coordinates. */
void ht_reducer_move(ht_reducer *reducer, const ht_region *region);

const ht_sink *ht_reducer_sink(const ht_reducer *reducer);

/* An array of running totals, and how to add another reducer's item to one of them. */
typedef struct ht_totals {
    void *items;
    int64_t count;
    size_t item_bytes;
    void (*merge)(void *item, const void *other, size_t bytes);
} ht_totals;

enum { HT_MOST_TOTALS = 3 };

/* Lists the totals that the current sweep adds to, and returns how many there are. Reducers that
 * have each had a part of the sweep must merge them before they end it. */
int ht_reducer_totals(ht_reducer *reducer, ht_totals totals[HT_MOST_TOTALS]);

/* How many sweeps a request takes: two if its histogram must first know the range of the samples.
 */
int ht_reducer_sweeps(const ht_reduce *request);

/* Call after each sweep of the whole input. Returns whether another is needed. After the last, it
 * calls the request's digest. */
bool ht_reducer_end_sweep(ht_reducer *reducer);

/* The result belongs to the reducer. Until the last sweep has ended, it has its full shape,
 * histograms included, with every count 0. */
const ht_statistics *ht_reducer_result(const ht_reducer *reducer);

#endif
