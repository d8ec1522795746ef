/* Patches are the parts of a tile that its invalid samples reach. Any tiling gives the same bits,
 * so only they need the general variant, which is several times slower than the clean one. */
#ifndef HT_EXEC_PATCHES_H
#define HT_EXEC_PATCHES_H

#include "plan/tiles/footprint.h"

typedef struct ht_patch {
    ht_region region;
    bool is_flat; /* all its pixels come out alike, so that one will do */
} ht_patch;

/* `leaves` are the samples read for `tile`, in the clean schedule's order. Returns an array of
 * ht_patch that do not overlap, or NULL if patching would not pay. */
GArray *ht_patches_find(const ht_schedule *clean, const ht_region *tile, const ht_view *leaves,
                        bool flattens_voids);

#endif
