/* What a pass reads of an input in order to make a part of its result. All that depends on a pass's
 * halo, its map or its border rule is worked out here. footprint.h, reach.h and window.h each add
 * it up along a chain of passes. */
#ifndef HT_PLAN_HALO_H
#define HT_PLAN_HALO_H

#include "graph/graph.h"

/* The region of `input` that `reader` reads to make `made`. For a window pass it may run past the
 * image's edge. A resample pass applies its border rule itself, so its region does so only along
 * an axis that wraps. */
ht_region ht_halo_read(const ht_node *reader, const ht_node *input, ht_region made);

/* The most that ht_halo_read can give for a region of a given size, wherever that lies. */
typedef struct ht_halo_bound {
    /* A bit for each axis along which the input is on another grid. There `extent` holds. */
    unsigned maps;
    int64_t extent[HT_GRID_AXES];
    int64_t margin[HT_GRID_AXES]; /* along each other axis: how much it reads on each side of the
                                     region */
} ht_halo_bound;

ht_halo_bound ht_halo_most(const ht_node *reader, const ht_node *input,
                           const int64_t made[HT_GRID_AXES]);

/* Narrows one axis of `region` to the samples inside an image of `size` from which the border rule
 * fills it. Under `reflect`, for example, columns -3 to 1 come from columns 0 to 2. */
void ht_halo_pull_inside(ht_region *region, ht_axis axis, int64_t size, ht_border border);

/* The same for a caller that cannot know the rule: it keeps all that any rule would take. */
void ht_halo_pull_inside_by_any(ht_region *region, ht_axis axis, int64_t size);

#endif
