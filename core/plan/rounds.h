/* Plans for a filter that applies one Fourier correlation after another, as deconvolution does. In
 * one sweep their halos would add up, so each round gets a sweep of its own. On a GPU the spills
 * between the rounds are resident: they stay in its memory, if they fit. */
#ifndef HT_PLAN_ROUNDS_H
#define HT_PLAN_ROUNDS_H

#include "plan/limits.h"

/* A node that must be spilled so that the sweep has one round at most, or NULL. */
const ht_node *ht_rounds_cut(const ht_sweep *sweep, const ht_limits *limits);

/* Makes the spill of such a node resident, if it fits beside the `reserved` bytes of others. */
void ht_rounds_place(ht_feed *spill, const ht_limits *limits, int64_t reserved);

#endif
