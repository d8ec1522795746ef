/* How a sweep serves the passes that wrap.
 *
 * A tile at one edge of the image needs samples from the other. So its regions run on past the
 * edge, leaves are fetched from where the image repeats, and the passes in between are computed out
 * there as anywhere else. A pass that would give other results there is stored first. */
#ifndef HT_PLAN_STAGES_PERIODIC_H
#define HT_PLAN_STAGES_PERIODIC_H

#include "graph/wrap.h"
#include "plan/sweep.h"

/* The axes along which the pass can read beyond the edge of its inputs. */
unsigned ht_axes_reached(const ht_node *node);

/* The axes along which its result repeats if its inputs do, with the partial passes before it. */
unsigned ht_axes_repeated(const ht_node *node);

/* By node index, the axes along which the sweep needs each node to repeat. The caller frees it. */
unsigned *ht_periodic_needs(const ht_sweep *sweep);

/* The axes along which a node needs its inputs to repeat. */
static inline unsigned ht_periodic_inputs(const ht_node *node, const unsigned *needs)
{
    return needs[node->index] | (node->wraps & ht_axes_reached(node));
}

#endif
