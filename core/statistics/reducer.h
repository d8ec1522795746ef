/* A sink that gathers statistics. Its sums are exact, so the order of tiles changes no bit. */
#ifndef HT_STATISTICS_REDUCER_H
#define HT_STATISTICS_REDUCER_H

#include "base/raster.h"
#include "io/comm.h"

typedef struct ht_reducer ht_reducer;

/* The most memory that a reducer takes with this many threads; INT64_MAX if that overflows. */
int64_t ht_reducer_bytes(const ht_reduce *request, int threads);

/* Copies the request and its input's description. The sink takes samples of any one type; it
 * leaves out NaN and infinities. */
ht_reducer *ht_reducer_new(const ht_reduce *request);
void ht_reducer_free(ht_reducer *reducer);

/* Makes its input stand for this region of a larger image, whose samples the sink then takes. */
void ht_reducer_move(ht_reducer *reducer, const ht_region *region);

const ht_sink *ht_reducer_sink(const ht_reducer *reducer);

/* Where ranks have shared a sweep, adds in what the others found. Call before ending the sweep. */
bool ht_reducer_merge(ht_reducer *reducer, ht_comm *comm, GError **error);

/* Call after each sweep of the whole input. Returns whether another is needed. After the last, it
 * calls the request's digest. */
bool ht_reducer_end_sweep(ht_reducer *reducer);

/* It belongs to the reducer. Until the last sweep has ended it has its full shape, histograms
 * included, with every count 0. */
const ht_statistics *ht_reducer_result(const ht_reducer *reducer);

#endif
