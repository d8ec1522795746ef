/* Chooses a sweep's tile, workers, order and cache: the fastest, by estimate, that fit. */
#ifndef HT_PLAN_TILES_TILING_H
#define HT_PLAN_TILES_TILING_H

#include "plan/tiles/layout.h"

/* A sweep has two variants of its schedule. The general one serves any tile. The clean one, if
 * there is one, is faster and serves the tiles that have no invalid sample. */
typedef enum ht_variant { HT_GENERAL, HT_CLEAN, HT_VARIANTS } ht_variant;

/* The variant that most tiles are expected to take. */
static inline ht_variant ht_usual_variant(ht_schedule *const schedules[HT_VARIANTS])
{
    return schedules[HT_CLEAN] ? HT_CLEAN : HT_GENERAL;
}

/* What one sweep may use. */
typedef struct ht_budget {
    int64_t host, device; /* bytes of memory */
    int workers;
    int64_t tile[2];      /* forced, unless 0 */
    bool keep_workspaces; /* as in ht_limits */
} ht_budget;

typedef struct ht_tiling {
    int64_t tile[HT_GRID_AXES];
    int workers;
    int64_t panel; /* tiles across: the sweep goes down one panel of the image after another */
    /* How many tiles along z and along t make a column: see order.h. 0 counts as 1. */
    int64_t column[2];

    int64_t worker_host_bytes, worker_device_bytes; /* of each worker */
    int64_t cache_bytes, sink_bytes, table_bytes;
    int64_t host_bytes, device_bytes; /* in all */

    double overhead; /* the work, as a multiple of what it would be with no halos */
    bool wraps;      /* some pass wraps, so its halo is computed however small the image is */
    /* A source that cannot be read in this order in this memory, and should be spilled first. */
    const ht_feed *awkward;
    double cost; /* the estimated time, in the unit of tiling.c */
} ht_tiling;

/* `schedules[HT_CLEAN]` may be NULL. If nothing fits, returns false, and `tiling` is the one that
 * needs the least memory, or has no workers if even that is past the device's limits. */
bool ht_tiling_choose(const ht_sweep *sweep, ht_schedule *const schedules[HT_VARIANTS],
                      const ht_budget *budget, ht_tiling *tiling);

/* What one worker needs for these layouts, apart from what reading and writing take. */
void ht_worker_bytes(const ht_style *style, ht_layout *const layouts[HT_VARIANTS], int64_t *host,
                     int64_t *device);

#endif
