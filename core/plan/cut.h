/* Where a sweep must or should be cut in two. To cut at a node is to spill it in an earlier sweep,
 * so that the later one reads it and does not compute it. */
#ifndef HT_PLAN_CUT_H
#define HT_PLAN_CUT_H

#include "plan/sweep.h"

/* A node that the sweep cannot compute on its way: a fold; a resample pass that is needed on
 * several grids, which could multiply the work without bound; or a pass that must repeat beyond the
 * image's edge and cannot be computed there. NULL if there is none. */
const ht_node *ht_cut_required(const ht_sweep *sweep);

/* The node that best halves the sweep's longest chain of halos. NULL if it has only one. With
 * `between_axes`, a separable filter counts as one halo for each axis. */
const ht_node *ht_cut_halving(const ht_sweep *sweep, bool between_axes);

/* The node that the sweep reads from `feed`, which is no spill. */
const ht_node *ht_cut_at_feed(const ht_sweep *sweep, const ht_feed *feed);

#endif
