/* The start of a graph: an input's samples as they are stored, with the invalid ones marked. */
#ifndef HT_GRAPH_INPUT_H
#define HT_GRAPH_INPUT_H

#include "base/dataset.h"
#include "graph/graph.h"

/* Adds the nodes of the step that reads `input`, whose name is `step` and whose index is `origin`.
 * Returns NULL if the keys in `options` do not fit the image. */
const ht_node *ht_graph_add_input(ht_graph *graph, const char *step, int origin,
                                  const ht_input *input, const ht_source_options *options,
                                  GError **error);

/* Adds the pass that turns the nodata value of a leaf's feed into NaN. */
ht_node *ht_graph_mark_nodata(ht_graph *graph, const ht_node *leaf);

#endif
