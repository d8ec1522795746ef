/* What a resample pass does to the size of an image, to its place, and to the size of its pixels.
 */
#ifndef HT_GRAPH_RESAMPLED_H
#define HT_GRAPH_RESAMPLED_H

#include "graph/graph.h"

/* Changes the node's description from that of its input to that of its result. Afterwards its pass
 * has both a `map` and a `stack_map`, whichever it was given, and `maps` is set. */
void ht_describe_resampled(ht_node *node);

#endif
