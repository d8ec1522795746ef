/* What the parts of a job have in common, from the opening of its inputs to its end. */
#ifndef HT_JOB_OPEN_JOB_H
#define HT_JOB_OPEN_JOB_H

#include <stdatomic.h>

#include "exec/progress.h"
#include "job/outputs.h"

/* Where statistics are sampled: the last step that gathers any, and the part of its result that
 * the outputs depend on. */
typedef struct ht_focus {
    int step;
    ht_region whole, wanted;
} ht_focus;

typedef struct ht_job_tables ht_job_tables;

struct ht_open_job {
    const ht_job *job;
    ht_inputs inputs;
    ht_outputs outputs;
    ht_job_tables *tables; /* NULL if it makes none */
    ht_limits limits;      /* without devices */
    char *tmp_dir;
    ht_log *log; /* it says each warning once, however often a graph is built */
    ht_progress progress;
    ht_plan_cache *plan_cache; /* its own, unless the job brought one */

    int gathers; /* the most sweeps, for statistics or surveys, that any image's graph has asked for
                  */
    ht_focus focus;
    GMutex chosen_lock;       /* guards `published`, and the job's `chosen` */
    bool *published;          /* NULL, or by image: its chosen values have been passed on */
    atomic_bool lacks_memory; /* an image was refused for want of memory */
};

#endif
