/* Takes one tile from its sources, through a worker's workspace, to its results. */
#ifndef HT_EXEC_TILE_H
#define HT_EXEC_TILE_H

#include "exec/worker.h"
#include "plan/tiles/record.h"

/* Only worker.c and tile.c look inside. */
struct ht_worker {
    const ht_dispatch *dispatch;
    const ht_planned_sweep *planned;
    ht_device_sweep *on; /* the device that it is using */
    ht_meter meter;

    int64_t most[HT_GRID_AXES]; /* the largest tile that it takes: the plan's, unless that did not
                                   fit */
    ht_layout *layouts[HT_VARIANTS];     /* for a tile of that size */
    const ht_build *builds[HT_VARIANTS]; /* NULL until it first needs each */
    ht_workspace *workspace;
    const ht_layout *spectra_of; /* NULL, or the layout whose spectra the workspace holds */
    int64_t spare_bytes;         /* by how much its workspace may be larger than the layouts need */

    /* These describe the tile that it loaded last. */
    ht_variant variant;
    const ht_layout *layout;
    ht_footprint *footprints;
    GArray *tasks;
    ht_view *leaves, *results;
    char *patched;      /* NULL, or memory in which results are put together from patches */
    bool device_failed; /* the last error was the device's, and not a file's */
};

/* The worker must have a workspace, and layouts that the tile fits. Fills in its `results`. */
bool ht_tile_compute(ht_worker *self, const ht_region *tile, GError **error);

#endif
