/* A job is tried again, with the whole engine, if a device failed it or if it was refused while it
 * had only a part of the memory. The whole batch stops if no device is left, or if the kernels do
 * not build before any file has succeeded. Any other failure is the file's own. */
#include "batch/task.h"

#include <errno.h>

#include "base/lock.h"
#include "batch/fingerprint.h"
#include "batch/origin.h"
#include "job/servers.h"

/* A file that makes a working device fail this often is itself at fault. */
enum { MOST_TRIES = 3 };

typedef struct task {
    ht_batch_state *state;
    const ht_batch_entry *entry;
    int64_t files_left;
    ht_job job;
    ht_grant grant;
    ht_monitored_file *file;
} task;

/* ---- Existing outputs ---- */

/* Returns why resuming must not replace such an output, or NULL if it may. Inputs of one name can
 * only be confused when outputs go to a folder. So if the user named the output in full, one whose
 * input is unknown is taken to be this input's. */
static const char *objection(const ht_batch *batch, ht_standing standing)
{
    if (standing == HT_OUTPUT_FOREIGN)
        return "it already exists, and has no fingerprint of halotile's;";
    if (standing == HT_OUTPUT_OF_OTHER_INPUT)
        return "it is the output of another input; choose another output, or";
    if (standing == HT_OUTPUT_OF_UNKNOWN_INPUT && batch->to_folder)
        return "an earlier halotile made it, and did not record from which input;";
    return NULL;
}

/* A split may replace what a plain batch has made of the same file. */
static ht_standing standing_of(const ht_batch *batch, const ht_batch_entry *entry, const char *path,
                               const char *provenance)
{
    ht_standing standing = ht_fingerprint_check(path, provenance);
    if (standing != HT_OUTPUT_OF_OTHER_INPUT || !ht_recipe_splits(batch->model.recipe))
        return standing;
    g_autofree char *origin = ht_origin_of(entry->input);
    bool is_of_input = false;
    ht_fingerprint_maker(path, origin, &is_of_input);
    return is_of_input ? HT_OUTPUT_STALE : standing;
}

bool ht_batch_check_outputs(const ht_batch *batch, const ht_batch_entry *entry, ht_job *job,
                            bool *current, GError **error)
{
    *current = true;
    g_autoptr(GPtrArray) paths = ht_recipe_written(job->recipe, entry->output);
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        ht_standing standing = standing_of(batch, entry, path, job->provenance);
        const char *cause = batch->model.options.overwrite ? NULL : objection(batch, standing);
        if (cause)
            return ht_fail(error, HT_FAILED,
                           "cannot write %s: %s add the `overwrite` option to replace it", path,
                           cause);
        *current &= standing == HT_OUTPUT_CURRENT;
        job->options.overwrite |= standing != HT_OUTPUT_ABSENT;
    }
    return true;
}

bool ht_batch_make_folder(const ht_batch *batch, const ht_batch_entry *entry, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(entry->output);
    return !batch->to_folder || g_mkdir_with_parents(folder, 0777) == 0 ||
           ht_fail(error, HT_FAILED, "cannot create the folder %s: %s", folder, g_strerror(errno));
}

/* ---- Running the job ---- */

static bool follow_job(void *user, double fraction, int64_t pixels)
{
    task *self = user;
    /* The job has only its files left to finish, so the next one may start. */
    if (fraction >= 1 && self->state->has_succeeded)
        ht_admission_release(self->state->admission, &self->grant);
    return ht_monitor_file_progress(self->file, fraction, pixels);
}

/* Waits for admission, and runs the job once. The caller releases the grant. */
static bool try_job(task *self, GError **error)
{
    ht_batch_state *state = self->state;
    const ht_batch_scheduler *scheduler = &state->scheduler;
    self->grant = ht_admission_acquire(state->admission, &self->job, self->files_left);
    if (ht_monitor_is_stopped(state->monitor))
        return ht_fail(error, HT_CANCELLED, "cancelled");
    self->grant.lease.log = ht_monitor_file_log(self->file);
    self->job.chosen = ht_monitor_file_chosen(self->file);
    json_array_clear(self->job.chosen);
    self->job.engine = ht_engine_lease(state->batch->model.engine, &self->grant.lease);
    bool done = scheduler->run ? scheduler->run(scheduler->user, &self->job, error)
                               : ht_job_run(&self->job, error);
    g_clear_pointer(&self->job.engine, ht_engine_free);
    return done;
}

/* Stops the batch, and takes over `cause`, if no later file could do better. The lock covers the
 * time from giving up the last device to stopping. A file that starts in that time finds no device,
 * and its error must not take the place of the driver's own. */
static bool stop_if_hopeless(task *self, bool done, GError **cause)
{
    ht_batch_state *state = self->state;
    const ht_lease *lease = &self->grant.lease;
    HT_HOLD(&state->judging);
    bool has_device =
        ht_admission_record(state->admission, &self->grant, done) && !lease->no_device;
    bool is_hopeless = !done && state->batch->to_folder &&
                       ((!has_device && (lease->failed || lease->no_device)) ||
                        (lease->refused && !state->has_succeeded));
    if (is_hopeless)
        ht_monitor_stop(state->monitor, g_steal_pointer(cause));
    return is_hopeless;
}

static bool is_worth_retrying(const task *self, const GError *cause, int tries)
{
    const ht_lease *lease = &self->grant.lease;
    if (!self->state->batch->to_folder || self->state->scheduler.run)
        return false;
    bool lacked_memory = cause->code == HT_REFUSED && !self->grant.alone &&
                         (self->job.memory || lease->device_memory);
    return lacked_memory || (lease->failed && tries < MOST_TRIES);
}

static ht_file_state run_job(task *self, GError **error)
{
    ht_batch_state *state = self->state;
    for (int tries = 1;; tries++) {
        g_autoptr(GError) cause = NULL;
        bool done = try_job(self, &cause);
        bool is_hopeless = stop_if_hopeless(self, done, &cause);
        if (done)
            state->has_succeeded = true;
        ht_admission_release(state->admission, &self->grant);
        if (done)
            return HT_FILE_DONE;
        if (is_hopeless || (ht_monitor_is_stopped(state->monitor) && cause->code == HT_CANCELLED))
            return HT_FILE_PENDING;
        if (!is_worth_retrying(self, cause, tries)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return HT_FILE_FAILED;
        }
        self->files_left = 1;
    }
}

/* Another process may make the outputs while the job runs, as when a cluster's job array is
 * submitted again early. The job then fails because they exist, so they are checked once more. */
static ht_file_state resume_job(task *self, GError **error)
{
    bool could_replace = self->job.options.overwrite, current = false;
    ht_file_state outcome = run_job(self, error);
    if (outcome != HT_FILE_FAILED || could_replace || self->state->scheduler.run ||
        !ht_batch_check_outputs(self->state->batch, self->entry, &self->job, &current, NULL) ||
        !self->job.options.overwrite)
        return outcome;
    g_clear_error(error);
    return current ? HT_FILE_SKIPPED : run_job(self, error);
}

static ht_file_state skip_or_run(task *self, GError **error)
{
    if (self->state->is_current)
        return HT_FILE_SKIPPED;
    if (self->entry->problem) {
        ht_fail(error, HT_FAILED, "%s", self->entry->problem);
        return HT_FILE_FAILED;
    }
    G_GNUC_UNUSED g_autoptr(GPtrArray) headers = ht_job_ask_servers(&self->job);
    g_autofree char *provenance =
        ht_fingerprint_provenance(self->state->fingerprint, self->state->batch, self->entry);
    self->job.provenance = provenance;
    bool resumes = self->state->batch->options.resume, current = false;
    if (resumes &&
        !ht_batch_check_outputs(self->state->batch, self->entry, &self->job, &current, error))
        return HT_FILE_FAILED;
    if (current)
        return HT_FILE_SKIPPED;
    if (!ht_batch_make_folder(self->state->batch, self->entry, error))
        return HT_FILE_FAILED;
    return resumes ? resume_job(self, error) : run_job(self, error);
}

void ht_batch_run_entry(ht_batch_state *state, int64_t index, int64_t files_left)
{
    const ht_batch_entry *entry = state->batch->entries->pdata[index];
    task self = {state, entry, files_left, state->batch->model,
                 .file = ht_monitor_start_file(state->monitor, index)};
    self.job.input = entry->input;
    self.job.output = entry->output;
    self.job.plan_cache = state->plan_cache;
    self.job.options.progress = follow_job;
    self.job.options.user = &self;

    g_autoptr(GError) cause = NULL;
    ht_file_state outcome = skip_or_run(&self, &cause);
    ht_monitor_end_file(self.file, outcome, cause);
}
