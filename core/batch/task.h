/* A task takes one entry of a batch to its outcome. It skips the file if its outputs are up to
 * date, and otherwise runs its job, more than once if a failure may not be the file's fault. */
#ifndef HT_BATCH_TASK_H
#define HT_BATCH_TASK_H

#include <stdatomic.h>

#include "batch/admission.h"
#include "batch/monitor.h"

/* What the tasks of one run of a batch have in common. */
typedef struct ht_batch_state {
    const ht_batch *batch;
    ht_batch_scheduler scheduler;
    const GChecksum *fingerprint; /* from ht_fingerprint_begin */
    ht_admission *admission;
    ht_plan_cache *plan_cache;
    ht_monitor *monitor;
    bool is_current;           /* its one table is up to date, so every entry is skipped */
    atomic_bool has_succeeded; /* some file is done, so the devices and the kernels work */
    GMutex judging;            /* held while a job's end is weighed; see stop_if_hopeless */
} ht_batch_state;

/* Runs entry `index`, and reports its outcome to the monitor. `files_left` is as for
 * ht_admission_acquire. Safe on several threads. */
void ht_batch_run_entry(ht_batch_state *state, int64_t index, int64_t files_left);

/* For resuming: sets *current if all the entry's outputs have the job's provenance. It lets the job
 * replace those that exist, or fails if they are not the batch's to replace. */
bool ht_batch_check_outputs(const ht_batch *batch, const ht_batch_entry *entry, ht_job *job,
                            bool *current, GError **error);

/* Creates the folder of the entry's outputs, unless the user named the output in full. */
bool ht_batch_make_folder(const ht_batch *batch, const ht_batch_entry *entry, GError **error);

#endif
