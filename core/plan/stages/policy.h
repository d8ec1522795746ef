/* Carries out each pass's policy for invalid samples and alpha, with passes around it. */
#ifndef HT_PLAN_STAGES_POLICY_H
#define HT_PLAN_STAGES_POLICY_H

#include "graph/graph.h"

typedef struct ht_policies ht_policies;

/* Called on each new node, to make its inputs readable. It may replace them with new nodes. */
typedef void ht_prepare(void *user, ht_node *node);

ht_policies *ht_policies_new(ht_graph *graph, ht_prepare *prepare, void *user);
void ht_policies_free(ht_policies *policies);

/* Adds a copy of `pass`, whose inputs are in the graph, and returns the node with its result. */
const ht_node *ht_policies_add(ht_policies *policies, const ht_node *pass);

/* ---- A partial result of the filters' graph may be stored, and a later sweep go on from it ----
 */

/* The bands that it has under its policy. */
int ht_partial_bands(const ht_node *partial);

/* The input of its chain, if the chain's end reads that too, or NULL. */
const ht_node *ht_partial_origin(const ht_node *partial);

/* Whether to extend it by its border rule gives what to compute it beyond the edge would, along
 * axes that it has no halo on. */
bool ht_partial_extends(const ht_node *partial);

/* Goes on from a leaf that holds it. `origin` is a leaf for ht_partial_origin, or NULL. */
const ht_node *ht_policies_resume(ht_policies *policies, const ht_node *partial, ht_node *leaf,
                                  const ht_node *origin);

#endif
