/* Lowering rewrites what one sweep computes as a graph of its own, in which all that the core does
 * for a filter, such as handling invalid samples, is an explicit pass. */
#ifndef HT_PLAN_STAGES_LOWER_H
#define HT_PLAN_STAGES_LOWER_H

#include "plan/sweep.h"

/* In the result, each policy has become passes; each image is extended by one border rule at most;
 * what a resample pass reads is computed for it alone; and each delivery is made by a pass of its
 * own, unless all are leaves. `clean` takes it that no feed has an invalid sample.
 * `delivered` gets a node for each delivery. The sweep's graph must outlive the result. */
ht_graph *ht_lower(const ht_sweep *sweep, const ht_style *style, bool clean,
                   const ht_node **delivered);

bool ht_leaf_is_interleaved(const ht_node *leaf);

/* Whether the pass computes in floating point, and reads each sample so often that converting it
 * beforehand pays. */
bool ht_pass_wants_floats(const ht_node *node, const ht_style *style);

#endif
