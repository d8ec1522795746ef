/* Carries out each pass's policy for invalid samples and alpha, with passes around it. */
#ifndef HT_PLAN_POLICY_H
#define HT_PLAN_POLICY_H

#include "graph/graph.h"

typedef struct ht_policies ht_policies;

/* Called on each new node, to make its inputs readable. It may replace them with new nodes. */
typedef void ht_prepare(void *user, ht_node *node);

ht_policies *ht_policies_new(ht_graph *graph, ht_prepare *prepare, void *user);
void ht_policies_free(ht_policies *policies);

/* Adds a copy of `pass`, whose inputs are in the graph, and returns the node with its result. */
const ht_node *ht_policies_add(ht_policies *policies, const ht_node *pass);

#endif
