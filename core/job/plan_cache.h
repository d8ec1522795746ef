/* The graph and compiled_all that one image leaves for the next that is described alike. Making
 * them anew would take an eighth of a small image's time. */
#ifndef HT_JOB_PLAN_CACHE_H
#define HT_JOB_PLAN_CACHE_H

#include "job/files.h"

typedef struct ht_precedent {
    /* By step. Their sources are the precedent's own, so that a graph can outlive a file. */
    ht_graph_input *inputs;
    ht_source *sources;
    GArray *key;    /* of the inputs' descriptions */
    GArray *stamps; /* of all files but the main input */
    int64_t memory; /* that the filters may ask for */

    /* The rest is for its user to fill in. */
    ht_graph *graph;
    ht_output *outputs;
    int gathers; /* if not 0, the graph holds statistics of the other files, and `stamps` count */
    GPtrArray *warnings, *compiled_all;
} ht_precedent;

/* Those that no image is using, for one recipe and engine. Safe on several threads. */
typedef struct ht_plan_cache ht_plan_cache;

ht_plan_cache *ht_plan_cache_new(void);
void ht_plan_cache_free(ht_plan_cache *precedents);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ht_plan_cache, ht_plan_cache_free)

/* One that reads image `index` of the files. It has no graph unless an alike image has left one.
 * There are never more than were once in use together. */
ht_precedent *ht_plan_cache_take(ht_plan_cache *precedents, const ht_files *files, int64_t index,
                                 int64_t memory);
/* Takes over one that has a graph. */
void ht_plan_cache_leave(ht_plan_cache *precedents, ht_precedent *precedent);
void ht_precedent_free(ht_precedent *precedent);

#endif
