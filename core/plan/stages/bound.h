/* The pass that keeps a resampling with negative weights within the range of its samples.
 *
 * Where samples are invalid or transparent, the weights of the others can nearly cancel, and to
 * divide by their sum would give values far from any in the image. */
#ifndef HT_PLAN_STAGES_BOUND_H
#define HT_PLAN_STAGES_BOUND_H

#include "graph/graph.h"

/* What one or more resample passes in a row read of the first one's input, as in ht_pass. */
typedef struct ht_resampling {
    double map[6];
    int halo[2];
    ht_axis rows; /* the axis that those two call y: it is z or t for a pass that scales that one */
    ht_border border;
    unsigned wraps;
} ht_resampling;

#define HT_NO_RESAMPLING ((ht_resampling){.map = {0, 1, 0, 0, 0, 1}, .rows = HT_Y})

void ht_resampling_append(ht_resampling *self, const ht_node *pass);

/* Adds the pass. `result` is `origin` resampled, and `sums` NULL or what it was renormalised from.
 */
ht_node *ht_bound_add(ht_graph *graph, const ht_resampling *by, const ht_node *origin,
                      const ht_node *result, const ht_node *sums);

#endif
