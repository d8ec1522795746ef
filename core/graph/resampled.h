/* What a resample pass does to the size of an image, to its place, and to the size of its pixels.
 */
#ifndef HT_GRAPH_RESAMPLED_H
#define HT_GRAPH_RESAMPLED_H

#include "graph/graph.h"

/* Changes the node's description from that of its input to that of its result. Afterwards its pass
 * has both a `map` and a `stack_map`, whichever it was given, and `maps` is set. */
void ht_describe_resampled(ht_node *node);

/* Finds the least and the greatest position along `axis` to which the pass takes `region`. */
void ht_resampled_span(const ht_pass *pass, const ht_region *region, ht_axis axis, double span[2]);

#endif
