/* Images as a viewer or a GIS shows them: upright, and in physical values.
 *
 * An image stays as its file stores it until a step needs otherwise, so that a median or a blur
 * keeps every bit. This is the one place where an orientation or a scale is applied. */
#ifndef HT_GRAPH_SHOWN_H
#define HT_GRAPH_SHOWN_H

#include "graph/graph.h"

/* Each returns the node itself if there is nothing to do, and makes its result only once. */
const ht_node *ht_graph_upright(ht_graph *graph, const ht_node *node);
const ht_node *ht_graph_unpack(ht_graph *graph, const ht_node *node);

/* Packs a step's result as its input was packed, if it is still that quantity, band for band,
 * and has not been widened. */
const ht_node *ht_graph_repack(ht_graph *graph, const ht_node *result);

/* Packs a node that has `packed`, even if its values may not fit. */
const ht_node *ht_graph_pack(ht_graph *graph, const ht_node *result);

#endif
