/* Deals a sweep's tiles to its workers, each on a thread that takes the next when it is free. */
#ifndef HT_EXEC_DISPATCH_H
#define HT_EXEC_DISPATCH_H

#include "exec/progress.h"
#include "exec/worker.h"

/* The caller fills in all of `dispatch` but `cache`, `lost` and `spent`. `part` is what to
 * do of the sweep's domain, and is `share` of the job. */
bool ht_dispatch_run(ht_dispatch *dispatch, const ht_region *part, ht_progress *progress,
                     double share, GError **error);

int64_t ht_dispatch_tile_count(const ht_sweep *sweep, const ht_tiling *tiling);

/* Calls `work` on up to `count` threads at once, and waits for them. This thread is one, so the
 * work goes on even if no other can be started. */
void ht_run_threads(int count, void *(*work)(void *user), void *user);

#endif
