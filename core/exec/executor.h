/* Runs plans. The executor knows no file format and makes no choice that a plan has made: it gives
 * the plan's feeds their sources and its deliveries their sinks, and runs one sweep after another.
 */
#ifndef HT_EXEC_EXECUTOR_H
#define HT_EXEC_EXECUTOR_H

#include "base/dataset.h"
#include "exec/compiled.h"
#include "exec/progress.h"

/* It serves the plans of one image, and keeps their spills until it is cleared. */
typedef struct ht_executor {
    ht_engine *engine;
    const ht_input *const *inputs; /* by step */
    const char *tmp_dir;
    ht_comm *comm; /* the MPI ranks that split the tiles; NULL on one machine */
    ht_progress *progress;
    const ht_log *log;

    GHashTable *spills;    /* from ht_feed to ht_spill; it starts as NULL */
    GHashTable *lent;      /* the same, to the ht_source of a spill that another executor made */
    struct ht_spill *used; /* a resident spill that no sweep will read, kept for its buffer */
} ht_executor;

void ht_executor_clear(ht_executor *executor);

/* A part of a plan's goals, and where it goes. */
typedef struct ht_portion {
    const ht_sink *const *sinks; /* one for each delivery, goal after goal */
    const ht_region *region;     /* NULL for all of each goal */
} ht_portion;

/* Runs the plan's sweeps, less those whose spills an earlier call has made. The tiles of all the
 * portions go into one queue. The call counts as `share` of the job's progress. */
bool ht_execute(ht_executor *executor, const ht_compiled_plan *plan, const ht_portion *portions,
                int count, double share, GError **error);

/* The source of an input's feed, of a spill that has been made, or of a feed that was lent. */
const ht_source *ht_executor_source(const ht_executor *executor, const ht_feed *feed);

/* Has sweeps read `feed` from `source`. Both must outlive the executor. */
void ht_executor_lend(ht_executor *executor, const ht_feed *feed, const ht_source *source);

/* Closes the spills that this plan made, so that the plan may be freed. */
void ht_executor_drop_spills(ht_executor *executor, const ht_plan *plan);

/* Opens a spill that the caller fills through the returned sink, such as a table of statistics.
 * Each rank has its own. */
const ht_sink *ht_executor_add_spill(ht_executor *executor, const ht_feed *feed, GError **error);

#endif
