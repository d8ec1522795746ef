/* One piece of a tile, from its sources through a slot to its results. */
#ifndef HT_SWEEP_PIECE_H
#define HT_SWEEP_PIECE_H

#include "plan/record.h"
#include "sweep/worker.h"

struct ht_worker {
    const ht_crew *crew;
    ht_kit *kit;
    int64_t piece[3]; /* the most that it takes at once: the tile, unless that did not fit */
    ht_layout *layouts[HT_VARIANTS];
    const ht_build *builds[HT_VARIANTS];
    ht_slot *slot;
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

/* The worker has a slot, and layouts that the piece fits. Fills in its `results`. */
bool ht_piece_compute(ht_worker *self, const ht_region *piece, GError **error);

#endif
