/* What the parts of a job share, and one image's way from its inputs to its sweeps. */
#ifndef HT_JOB_ATTEMPT_H
#define HT_JOB_ATTEMPT_H

#include <stdatomic.h>

#include "job/outputs.h"
#include "job/plan_cache.h"

typedef struct ht_running {
    const ht_job *job;
    ht_files files;
    ht_log *log;
    char *tmp_dir;
    ht_progress progress;
    int gathers;               /* the most that a graph has asked for */
    ht_plan_cache *precedents; /* its own, unless the job brings some */
    atomic_bool lacks_memory;
} ht_running;

/* One image's graph, and the course that its statistics came by. */
typedef struct ht_attempt {
    ht_course course;
    bool sweeps; /* statistics are swept for, or planned; if not, they are all 0 */
    ht_running *running;
    ht_precedent *precedent;
    bool is_fleeting; /* its graph would not do for another image, however alike */

    /* Once it is built. */
    const ht_graph *graph;
    const ht_output *outputs;
} ht_attempt;

/* Opens the files. Clear `self` whether or not it fails. */
bool ht_running_start(ht_running *self, const ht_job *job, GError **error);
void ht_running_clear(ht_running *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ht_running, ht_running_clear)

/* Its ceiling, or 0. */
int64_t ht_job_memory(const ht_job *job);
double ht_running_pixels(const ht_running *self, int64_t index);
/* Whether the image has the shape and type of the one before it, and so the same plan. */
bool ht_running_repeats(const ht_running *self, int64_t index);

/* Plans an image. If it does not fit --memory, finds out what it would fit. */
bool ht_running_plan(ht_running *self, ht_outputs *outputs, int64_t index, json_t *report,
                     GError **error);

/* A dry attempt reads no pixel. */
ht_attempt ht_attempt_dry(ht_running *self, bool sweeps);
ht_attempt ht_attempt_real(ht_running *self, int64_t index);
void ht_attempt_clear(ht_attempt *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ht_attempt, ht_attempt_clear)

bool ht_attempt_build(ht_running *self, ht_attempt *into, int64_t index, GError **error);
/* Builds, and delivers to the outputs. */
bool ht_attempt_sweep(ht_running *self, ht_attempt *by, ht_outputs *outputs, int64_t index,
                      GError **error);

#endif
