/* What one thread does with a tile: read it, run it on a device, and deliver it. */
#ifndef HT_EXEC_WORKER_H
#define HT_EXEC_WORKER_H

#include "base/meter.h"
#include "exec/cache.h"
#include "exec/compiled.h"

/* What the workers of a sweep share. */
typedef struct ht_dispatch {
    ht_engine *engine;
    const ht_sweep *sweep;
    const ht_tiling *tiling;
    const ht_budget *budget;
    ht_cache *cache;
    GPtrArray *compiled_all; /* one for each device */
    _Atomic int64_t *spent;  /* microseconds, for each activity */
} ht_dispatch;

typedef struct ht_worker ht_worker;

/* Workers take to the devices in turn, by their number. One thread makes, uses and frees it. */
ht_worker *ht_worker_new(const ht_dispatch *dispatch, int number);
void ht_worker_free(ht_worker *worker);

/* A fold's tile spans all its planes. If memory runs out the worker goes on with smaller pieces,
 * and if its device fails, on another. */
bool ht_worker_run(ht_worker *worker, const ht_region *tile, GError **error);

#endif
