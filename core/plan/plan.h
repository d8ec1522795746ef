/* A plan says everything about how some nodes of a graph get delivered: which sweeps there are and
 * in what order, what they spill, and each one's kernels, tiles, workers and memory. Making one
 * touches no file and no device, and the same request always gives the same plan. `halotile plan`
 * prints this value, and the executor runs it. */
#ifndef HT_PLAN_PLAN_H
#define HT_PLAN_PLAN_H

#include "plan/limits.h"

/* Nodes of one size that are to be delivered together, by one sweep. */
typedef struct ht_goal {
    const char *purpose; /* for people, as "output" or "statistics of stretch" */
    const ht_delivery *deliveries;
    int delivery_count;
    ht_region region; /* the part of them that is wanted */
    int times;        /* how often the caller will run the sweep, which reports show */
} ht_goal;

typedef struct ht_planned_sweep {
    ht_sweep sweep;
    char *purpose;
    int times;
    ht_feed *spill;      /* what it writes, or NULL if it serves a goal */
    int64_t spill_bytes; /* of disk */
    /* NULL, or the sweep after which nothing reads that spill, so that it can be closed. */
    const struct ht_planned_sweep *last_reader;

    bool on_host; /* it only copies, so it has one pair of schedules and uses no device */
    /* For each device, a schedule for each variant. The clean one is NULL if no tile could use it.
     */
    ht_schedule *(*schedules)[HT_VARIANTS];
    int device_count;
    bool flattens_voids; /* see voids.h */

    ht_budget budget;
    ht_tiling tiling; /* chosen for the first device */
} ht_planned_sweep;

typedef struct ht_plan {
    /* Of ht_planned_sweep, in the order in which they run. The goals keep their own order. */
    GPtrArray *sweeps;
    GHashTable *stored;  /* as in ht_sweep: the whole spills that a later plan may read */
    int64_t spill_bytes; /* of disk, for those of its own spills that are open at one time */
} ht_plan;

typedef struct ht_plan_request {
    const ht_graph *graph;
    const ht_goal *goals;
    int goal_count;
    /* NULL, or the spills that exist already, as in ht_sweep. Their feeds must outlive the plan. A
     * filter's statistics can change the passes after them, so each set of statistics has a plan of
     * its own, which passes its spills on. The outputs have the last. */
    GHashTable *stored;
    /* NULL, or by node index: nonzero for the nodes to spill whether or not that pays. */
    const int *forced;
    /* No plan follows, and the goals are made whole, so a spill that is only copied can be spared.
     */
    bool is_final;
    ht_limits limits;
} ht_plan_request;

/* Whether the plan will need a device, so that `limits` must name one. */
bool ht_plan_needs_device(const ht_plan_request *request);

/* The graph must outlive the plan. If the request is refused for want of host memory, this sets
 * *least_memory to a ceiling with which planning would get further. A ceiling that would make the
 * work several times slower is refused too, unless the limits name a tile. */
ht_plan *ht_plan_new(const ht_plan_request *request, int64_t *least_memory, GError **error);
void ht_plan_free(ht_plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ht_plan, ht_plan_free)

#endif
