/* The plan cache keeps the graph and the plans of one image for the next that is described alike,
 * be it a page, a file of a batch or a buffer. Making them anew would take an eighth of a small
 * image's time. It holds only a few more graphs than were once in use together, so it does not grow
 * with the number of pages or files. It is safe on several threads at once. */
#ifndef HT_JOB_PLAN_CACHE_H
#define HT_JOB_PLAN_CACHE_H

#include "exec/compiled.h"
#include "graph/output.h"
#include "job/inputs.h"

/* An entry of the cache. One run at a time has it. */
typedef struct ht_built_graph {
    GArray *key;          /* of the inputs' descriptions, and the outputs' demands */
    GArray *versions;     /* of all inputs but the main one; NULL if one of them cannot say */
    GArray *main_version; /* NULL unless it is for a region, and the main input can say */
    int64_t memory;       /* that the filters were allowed */
    GPtrArray *plans;

    /* The first run that takes it fills in the rest. */
    ht_graph *graph;
    const ht_node **results; /* by step */
    ht_output *outputs;
    GPtrArray *warnings; /* that building gave, which each later image gets too */
    json_t *chosen;      /* likewise, the values that its steps chose: see graph/chosen.h */
    /* How many sets of statistics the graph asked for, and which step asked last. If there were
     * any, it serves only for the same `versions`. */
    int gathers, last_gatherer;
    bool measures_main; /* some are of the main input, so it needs the same `main_version` too */
    int surveys;        /* how many sweeps its whole-image filters asked for */
} ht_built_graph;

/* An entry for image `index` of the inputs. It has no graph unless an alike image has left one.
 * `for_region` says that other regions of this very image are likely to follow. */
ht_built_graph *ht_plan_cache_take(ht_plan_cache *cache, const ht_inputs *inputs, int64_t index,
                                   const ht_demand *demands, int64_t memory, bool for_region);
/* Takes over an entry that has a graph. */
void ht_plan_cache_leave(ht_plan_cache *cache, ht_built_graph *built);
void ht_built_graph_free(ht_built_graph *built);

/* Adds to a key all that a graph takes from the description of an input. */
void ht_plan_cache_key_add_input(GArray *key, const ht_input *input);

/* The spills that the jobs which use this cache have in common: see joined/common_folds.h. */
typedef struct ht_common_folds ht_common_folds;
ht_common_folds *ht_plan_cache_folds(const ht_plan_cache *cache);

/* The plan that the entry has for just this request, or NULL. */
const ht_compiled_plan *ht_built_graph_find_plan(const ht_built_graph *built,
                                                 const ht_plan_request *request);
/* Takes over the plan. It replaces any other that starts on the same device. */
void ht_built_graph_add_plan(ht_built_graph *built, const ht_plan_request *request,
                             ht_compiled_plan *plan);

#endif
