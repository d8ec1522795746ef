/* Deals a sweep's tiles to its workers, each on a thread that takes the next when it is free. */
#ifndef HT_RUN_CREW_H
#define HT_RUN_CREW_H

#include "run/progress.h"
#include "run/worker.h"

/* The caller fills in all of `crew` but `cache`, `lost` and `spent`. The sweep is `share` of the
 * job. */
bool ht_crew_run(ht_crew *crew, ht_progress *progress, double share, GError **error);

int64_t ht_crew_tile_count(const ht_sweep *sweep, const ht_tiling *tiling);

#endif
