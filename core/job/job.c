/* The life of a job: open it, lay out its outputs, fill them image by image, and commit them. */
#include "job/job.h"

#include "job/depth.h"
#include "job/dry_run.h"
#include "job/pages.h"
#include "job/servers.h"
#include "job/tables.h"

/* A job of up to this many pixels meets a refusal soon enough without a dry run. */
#define BRIEF_PIXELS (1 << 24)

/* Runs every image towards the goals that `maker` sets, as `share` of the job. */
static bool run_images(ht_open_job *self, ht_goal_maker *maker, double share, GError **error)
{
    g_autoptr(GArray) small = g_array_new(FALSE, FALSE, sizeof(int64_t));
    for (int64_t index = 0; index < self->inputs.image_count; index++) {
        if (ht_page_is_small(self, index)) {
            g_array_append_val(small, index);
            continue;
        }
        g_auto(ht_image_run) run = ht_image_run_of(self, index, HT_EXECUTE);
        run.share *= share;
        ht_image_run_use_ranks(&run);
        if (!ht_image_run_deliver(&run, maker, error))
            return false;
    }
    return ht_run_small_pages(self, small, maker, share, error);
}

static bool fill_outputs(ht_open_job *self, GError **error)
{
    ht_outputs *outputs = &self->outputs;
    if (!ht_depth_is_in_doubt(outputs))
        return run_images(self, ht_outputs_goals, 1, error);
    return run_images(self, ht_depth_goals, 0.5, error) && ht_depth_settle(outputs, error) &&
           run_images(self, ht_outputs_goals, 0.5, error);
}

static bool write_outputs(ht_open_job *self, GError **error)
{
    ht_outputs *outputs = &self->outputs;
    if (!ht_outputs_create(outputs, self->job->member_outputs != NULL, self->tmp_dir, self->log,
                           error) ||
        (self->progress.pixels > BRIEF_PIXELS && !ht_dry_run_check_memory(self, error)) ||
        !ht_job_tables_begin(self->tables, error) || !ht_outputs_begin(outputs, error) ||
        !ht_progress_add(&self->progress, 0, error))
        return false;
    g_autoptr(GError) cause = NULL;
    if (fill_outputs(self, &cause))
        return ht_job_tables_finish(self->tables, error) &&
               ht_progress_add(&self->progress, 1, error) && ht_outputs_commit(outputs, error) &&
               ht_job_tables_commit(self->tables, error);
    /* A file that is rewritten during a run may first fail to decode, and seem damaged. */
    if (cause->code == HT_FAILED && !ht_inputs_unchanged(&self->inputs, error))
        return false;
    /* One sweep's refusal does not say how much memory the whole job needs, and a dry run does. */
    if (!self->lacks_memory || ht_dry_run_check_memory(self, error))
        g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

bool ht_job_run(const ht_job *job, GError **error)
{
    GError *cause = NULL;
    G_GNUC_UNUSED g_autoptr(GPtrArray) headers = ht_job_ask_servers(job);
    g_autoptr(ht_open_job) self = ht_job_open(job, &cause);
    /* A rank that has failed should leave no file behind while it waits for the others. */
    if (self && !write_outputs(self, &cause))
        g_clear_pointer(&self, ht_job_close);
    if (ht_ranks_wait(job->comm, "end of job", &cause))
        return true;
    g_propagate_error(error, cause);
    return false;
}
