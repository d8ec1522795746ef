/* One piece of a tile, from its sources through a workspace to its results. */
#ifndef HT_EXEC_TILE_H
#define HT_EXEC_TILE_H

#include "exec/worker.h"
#include "plan/record.h"

struct ht_worker {
    const ht_dispatch *dispatch;
    ht_compiled *compiled;
    int64_t piece[3]; /* the most that it takes at once: the tile, unless that did not fit */
    ht_layout *layouts[HT_VARIANTS];
    const ht_build *builds[HT_VARIANTS];
    ht_workspace *workspace;
    ht_footprint *footprints;
    GArray *tasks;
    ht_view *leaves, *results; /* of the current piece */
    char *patched;             /* NULL, or the memory of results that were put together */
    const ht_layout *layout;
    ht_variant variant;               /* with `layout`, of what was last loaded */
    bool device_failed;               /* the last error was the device's, not a file's */
    bool knows_voids, flattens_voids; /* found out at the first tile with invalid samples */
    ht_meter meter;
};

/* The worker has a workspace, and layouts that the piece fits. Fills in its `results`. */
bool ht_tile_compute(ht_worker *self, const ht_region *piece, GError **error);

#endif
