/* The nodes around a filter's C functions. Such a function reads only stored images, and what it
 * paints is a leaf, whose blocks are made when a sweep reads them. So the planner needs to know
 * nothing of whole-image filters. */
#ifndef HT_GRAPH_HOST_H
#define HT_GRAPH_HOST_H

#include "graph/graph.h"

/* The leaf whose stored samples and nodata value say all that the node does, or NULL. */
const ht_node *ht_node_plain_leaf(const ht_node *node);

/* Checks a pass that a filter has handed over. A `painting` one makes an image. */
bool ht_check_host_pass(const ht_host_pass *pass, bool painting, GError **error);

/* Returns the node to store for an input that is read `as` that: the input, or a smaller image that
 * reads the same. */
const ht_node *ht_graph_narrow_for(ht_graph *graph, const ht_node *input, ht_reading as);

/* Adds the leaf of a painting pass, which reads `feed`, and returns the node of its result. */
ht_node *ht_graph_add_painted(ht_graph *graph, const char *step, const ht_host_pass *pass,
                              const ht_feed *feed);

#endif
