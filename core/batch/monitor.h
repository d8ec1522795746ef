/* Everything that a running batch tells its caller: progress, warnings, each file's outcome and the
 * error of the whole. Safe on several threads, and the caller's callbacks run one at a time. */
#ifndef HT_BATCH_MONITOR_H
#define HT_BATCH_MONITOR_H

#include "batch/batch.h"

typedef struct ht_monitor ht_monitor;

/* Reports a progress of 0, to which the caller may already answer by cancelling. */
ht_monitor *ht_monitor_new(const ht_batch *batch);
/* Frees the monitor, and fails as ht_batch_run does. */
bool ht_monitor_finish(ht_monitor *monitor, GError **error);

/* Stops the batch, and takes over `cause`. The first cause becomes the batch's error. */
void ht_monitor_stop(ht_monitor *monitor, GError *cause);
bool ht_monitor_is_stopped(const ht_monitor *monitor);

/* The monitor's record of one entry, from its start to its outcome. */
typedef struct ht_monitored_file ht_monitored_file;

ht_monitored_file *ht_monitor_start_file(ht_monitor *monitor, int64_t index);

/* The log for the file's job. It adds the file's name to messages, and passes on a warning that
 * many files give only for the first of them. Each file's outcome still lists all its warnings. */
const ht_log *ht_monitor_file_log(const ht_monitored_file *file);

/* The array for the job's `chosen`. It belongs to the file. */
json_t *ht_monitor_file_chosen(const ht_monitored_file *file);

/* Takes the job's own progress, as ht_run_options.progress does. Returns whether to go on. */
bool ht_monitor_file_progress(ht_monitored_file *file, double fraction, int64_t pixels);

/* Reports the outcome, and frees `file`. `cause` is NULL unless the file failed. */
void ht_monitor_end_file(ht_monitored_file *file, ht_file_state state, const GError *cause);

/* ---- For the one job of a split, which settles all the entries ---- */

/* The log, the `chosen` and the progress of that job. The last returns whether to go on. */
const ht_log *ht_monitor_split_log(const ht_monitor *monitor);
json_t *ht_monitor_split_chosen(const ht_monitor *monitor);
bool ht_monitor_split_progress(ht_monitor *monitor, double fraction, int64_t pixels);

/* Reports an entry's outcome. It lists the job's warnings that name its files, and the last outcome
 * lists all the others. Its time is that since the outcome before it. */
void ht_monitor_settle(ht_monitor *monitor, int64_t index, ht_file_state state,
                       const GError *cause);

#endif
