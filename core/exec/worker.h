/* A worker is one thread of a sweep. It reads a tile, runs it on a device, and delivers it. */
#ifndef HT_EXEC_WORKER_H
#define HT_EXEC_WORKER_H

#include "exec/compiled.h"
#include "io/cache.h"
#include "io/meter.h"

/* One run of one sweep: all that its workers have in common. */
typedef struct ht_dispatch {
    ht_engine *engine;
    const ht_compiled_sweep *compiled;
    GHashTable *sources; /* from each ht_feed that it reads to an ht_source */
    ht_cache *cache;
    _Atomic int64_t *spent; /* microseconds, for each ht_activity */
    GHashTable *spills;     /* NULL, or from ht_feed to ht_spill */
} ht_dispatch;

typedef struct ht_worker ht_worker;

/* Workers take the devices in turn, by their number. One thread makes, uses and frees each. */
ht_worker *ht_worker_new(const ht_dispatch *dispatch, int number);
void ht_worker_free(ht_worker *worker);

/* `sinks` is by delivery. If memory runs out, the worker splits this tile and its later ones. If
 * its device fails, it goes on with another. */
bool ht_worker_run(ht_worker *worker, const ht_region *tile, const ht_sink *const *sinks,
                   GError **error);

#endif
