/* The part of each node that some parts of the results depend on. It lets a job that asks for a
 * region spill no more than that region needs. Unlike a footprint it is found on the filters' own
 * graph, before any device is known, so it errs on the large side. */
#ifndef HT_PLAN_WINDOW_H
#define HT_PLAN_WINDOW_H

#include "graph/graph.h"

/* `windows` is by node index. It starts with the regions that are wanted of some nodes, and is
 * empty for the rest. This widens it to all that those regions depend on. */
void ht_windows_spread(const ht_graph *graph, ht_region *windows);

#endif
