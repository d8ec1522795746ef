/* An image run takes one image of a job from its inputs to its sinks: it builds the graph, plans
 * it, and has the executor run the plan. A filter that asks for statistics does so while the graph
 * is being built, so each such request is planned and run on the spot, by gather.c. */
#ifndef HT_JOB_IMAGE_RUN_H
#define HT_JOB_IMAGE_RUN_H

#include "exec/executor.h"
#include "job/open_job.h"
#include "job/plan_cache.h"

/* How far a run goes. Short of executing, it reads no pixel, and all statistics are 0. */
typedef enum ht_run_mode { HT_DESCRIBE, HT_PLAN, HT_EXECUTE } ht_run_mode;

typedef struct ht_whole ht_whole;

typedef struct ht_image_run {
    ht_open_job *job;
    int64_t index; /* of the image */
    ht_run_mode mode;
    ht_limits limits; /* without devices. It starts as the job's. */
    double share;     /* of the job's progress, that is still to be made by this run */
    int gathers_left; /* that the graph is expected to ask for */

    ht_built_graph *built;
    bool is_reusable; /* `built` would serve another image that is described alike */
    ht_executor executor;
    GPtrArray *plans;                  /* of ht_compiled_plan, in the order in which they run */
    const ht_compiled_plan *last_plan; /* NULL, or one that follows them and belongs to `built` */
    GPtrArray *reducers, *parts;       /* they hold the statistics while the graph is being built */
    /* From node to ht_feed, for the spills that no plan has chosen: folds that it has in common
     * with other jobs, and the inputs of whole-image filters. */
    GHashTable *spilled;
    GPtrArray *folds;     /* these keep the common folds open */
    ht_whole *whole;      /* NULL until a whole-image filter needs it */
    GHashTable *stored;   /* the spills that the next plan may read, as in ht_sweep */
    int64_t stored_bytes; /* of disk, for tables of statistics and those inputs */
    int64_t least_memory; /* after a refusal for memory: what would take it further */
} ht_image_run;

ht_image_run ht_image_run_of(ht_open_job *job, int64_t index, ht_run_mode mode);
void ht_image_run_clear(ht_image_run *run);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ht_image_run, ht_image_run_clear)

/* Before it is built: has the job's MPI ranks, if it has any, split this image among them. */
void ht_image_run_use_ranks(ht_image_run *run);

/* Builds the graph, or takes it from the plan cache. */
bool ht_image_run_build(ht_image_run *run, GError **error);

/* Builds the graph, plans the goals that `maker` sets, and runs that plan if the mode says so. */
bool ht_image_run_deliver(ht_image_run *run, ht_goal_maker *maker, GError **error);

/* ---- For statistics and surveys ---- */

/* The part of the job's progress that the next such sweep makes. */
double ht_image_run_take_share(ht_image_run *run);

/* Plans the goals, after all the plans so far. The result belongs to the run. */
const ht_compiled_plan *ht_image_run_plan(ht_image_run *run, const ht_graph *graph,
                                          const ht_goals *goals, GError **error);

/* The same, without first adopting the folds that other jobs have too. */
const ht_compiled_plan *ht_image_run_plan_as_it_is(ht_image_run *run, const ht_graph *graph,
                                                   const ht_goals *goals, GError **error);

/* Frees the last plan and its spills. */
void ht_image_run_drop_plan(ht_image_run *run);

#endif
