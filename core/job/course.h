/* The sweeps that one image takes: those that are asked for, and the spills that they need first.
 */
#ifndef HT_JOB_COURSE_H
#define HT_JOB_COURSE_H

#include <jansson.h>

#include "exec/dispatch.h"

typedef struct ht_course {
    /* Set by the caller. */
    ht_engine *engine;
    const ht_log *log;
    int threads;    /* 0: as many as pay */
    int64_t memory; /* a ceiling; 0 for a default that grows if it must */
    ht_comm *comm;  /* NULL, or those who each take a share of every sweep */
    /* NULL, or by node index: a sweep makes only this part of its first delivery, spills too. */
    const ht_region *windows;
    bool recurs; /* it is one of many alike, which hand their workspaces on */
    const char *tmp_dir;
    ht_progress *progress; /* NULL: plan only */
    double share;          /* of the job, that is left for this course */
    int sweeps;            /* that the caller expects still to ask for */
    GPtrArray
        *compiled_all; /* NULL, or where compiled_all wait for another course on the same graph */
    json_t *report;    /* NULL, or an array that gets each sweep's explanation */

    int64_t
        wanted_memory; /* after a refusal for memory: the least with which it would go further */
    int64_t spill_bytes;
    int most_workers; /* that its last sweep was allowed */
    GHashTable *stored;
    GPtrArray *spills, *reducers, *parts;
    const ht_region *part; /* NULL, or all that the statistics being gathered need */
    int64_t reducer_bytes;
} ht_course;

/* Frees what its sweeps have kept. */
void ht_course_clear(ht_course *course);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ht_course, ht_course_clear)

/* The deliveries are of one size, and all calls on a course are for one graph. */
bool ht_course_deliver(ht_course *course, const ht_graph *graph, const char *purpose,
                       const ht_delivery *deliveries, int count, GError **error);

/* The result belongs to the course. Without `sweep`, all its counts are 0. If it has a table,
 * that is a new leaf of the graph, which must then not outlive the course. */
const ht_statistics *ht_course_gather(ht_course *course, const ht_graph *graph,
                                      const ht_reduce *reduce, bool sweep, GError **error);
/* Frees all those results, so that later sweeps may have their memory. */
void ht_course_drop_statistics(ht_course *course);

/* The most that pixels and tables may take. */
int64_t ht_course_ceiling(const ht_course *course);

/* ---- For gather.c ---- */

/* Makes its lists, unless it has them. */
void ht_course_begin(ht_course *course);

/* The type in which a node leaves a sweep with nothing lost. */
ht_type ht_lossless_type(const ht_node *node);

/* Leaves each rank with the largest that any has of each number. */
bool ht_agree_on_largest(ht_comm *comm, int *numbers, int count, GError **error);

#endif
