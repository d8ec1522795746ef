/* A list of nodes to deliver, with their sinks. It groups them into the goals of a plan: nodes of
 * one size and region are made by one sweep, so what they have in common is computed once. */
#ifndef HT_JOB_GOALS_H
#define HT_JOB_GOALS_H

#include "plan/plan.h"

typedef struct ht_goals {
    GArray *goals;    /* of ht_goal */
    GPtrArray *sinks; /* one for each delivery, goal after goal */
    GPtrArray *memory;
} ht_goals;

ht_goals ht_goals_new(void);
void ht_goals_clear(ht_goals *goals);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ht_goals, ht_goals_clear)

/* Asks for `region` of the node, as samples of `type`. `purpose` may be NULL for a node that goes
 * with the one before it, such as its mask. Returns the goal, which lasts until the next call. */
ht_goal *ht_goals_add(ht_goals *goals, const char *purpose, const ht_node *node, ht_type type,
                      const ht_region *region, const ht_sink *sink);

/* A copy that lasts as long as the list, for a sink that nothing else owns. */
void *ht_goals_keep(ht_goals *goals, const void *data, size_t bytes);

#endif
