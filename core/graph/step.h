/* The core's side of ht_step: what a filter calls while it builds. */
#ifndef HT_GRAPH_STEP_H
#define HT_GRAPH_STEP_H

#include "graph/build.h"

/* Runs the step's filter. `results` holds those of the steps before it. */
const ht_node *ht_step_build(const ht_builder *builder, ht_graph *graph, const ht_recipe_step *step,
                             const ht_node *const *inputs, const ht_node *const *results,
                             GError **error);

#endif
