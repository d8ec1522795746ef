/* What an order of tiles costs in reading and writing. Files store samples in blocks, and a block
 * that two tiles touch must be cached or decoded twice. */
#ifndef HT_PLAN_TILES_TRAFFIC_H
#define HT_PLAN_TILES_TRAFFIC_H

#include "plan/tiles/tiling.h"

typedef struct ht_traffic {
    double cache_bytes;       /* with which no block is read twice in a panel */
    double least_cache_bytes; /* with which the sweep still runs */
    double sink_bytes;        /* of blocks that wait for their other tiles */
    /* The bytes read in the whole sweep, weighted by their cost: with `cache_bytes`, and with the
     * least. Infinite for a stream that is not read from top to bottom. */
    double cost, uncached_cost;
    const ht_feed *dearest; /* the source that is not direct and costs most, or NULL */
    double spill_cost;      /* of spilling that source and reading it from there */
} ht_traffic;

/* Uses the tile, workers, panel and column of `tiling`. */
ht_traffic ht_traffic_estimate(const ht_sweep *sweep, const ht_schedule *schedule,
                               const ht_tiling *tiling);

/* The working memory of one thread that reads and writes. */
int64_t ht_traffic_thread_bytes(const ht_sweep *sweep, const ht_schedule *schedule);

#endif
