/* Takes a tile that has been loaded into a workspace through the device's kernels, and back. */
#ifndef HT_EXEC_LAUNCH_H
#define HT_EXEC_LAUNCH_H

#include "exec/compiled.h"
#include "plan/tiles/record.h"

typedef struct ht_launching {
    ht_workspace *workspace;
    int first_image; /* the workspace's image that is the layout's first */
    const ht_build *build;
    ht_tile_plan plan;
    GArray *tasks;         /* room for ht_records_write */
    bool collect;          /* bring the deliveries back; a fold does so only after its last plane */
    GHashTable *spills;    /* as in ht_dispatch */
    const ht_feed *result; /* NULL, or the spill that the sweep writes */
    bool is_general;       /* it has invalid samples, so the clean variant would not do */
    bool has_spectra;      /* the arena still holds those of the weights, from the tile before */
    GPtrArray *transforms; /* those that are in use until the queue is finished */
} ht_launching;

/* Returns when the device is done. */
bool ht_launch_tile(const ht_launching *launching, GError **error);

#endif
