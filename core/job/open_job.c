/* Opening a job builds the graph of each image once, with all statistics zero. That finds every
 * refusal before a pixel is read, and tells the outputs what they will get. */
#include "job/open_job.h"

#include "base/once.h"
#include "job/image_run.h"
#include "job/sample.h"
#include "job/tables.h"

static ht_limits limits_of(const ht_job *job)
{
    ht_limits limits = ht_engine_limits(job->engine);
    limits.threads = job->threads ? job->threads : limits.threads;
    limits.memory = job->memory ? job->memory : limits.memory;
    limits.keep_workspaces = job->keep_workspaces;
    return limits;
}

/* By default spills go beside an output, whose disk is known to be meant for large files. */
static char *choose_tmp_dir(const ht_open_job *self)
{
    const char *given = ht_engine_options(self->job->engine)->tmp_dir;
    if (given)
        return g_strdup(given);
    for (int i = 0; i < self->outputs.count; i++)
        if (self->outputs.each[i].location.path)
            return g_path_get_dirname(self->outputs.each[i].location.path);
    return g_strdup(self->outputs.folder ? self->outputs.folder : g_get_tmp_dir());
}

static bool describe_image(ht_open_job *self, int64_t index, GError **error)
{
    g_auto(ht_image_run) run = ht_image_run_of(self, index, HT_DESCRIBE);
    if (!ht_image_run_build(&run, error) ||
        !ht_outputs_describe(&self->outputs, index, run.built->outputs, error))
        return false;
    self->gathers = MAX(self->gathers, run.built->gathers + run.built->surveys);
    self->progress.pixels += ht_inputs_pixels(&self->inputs, index);
    if (self->job->sampled && run.built->gathers)
        self->focus = ht_sample_focus(&run);
    return true;
}

ht_open_job *ht_job_open(const ht_job *job, GError **error)
{
    g_autoptr(ht_open_job) self = g_new(ht_open_job, 1);
    *self = (ht_open_job){.job = job,
                          .limits = limits_of(job),
                          .log = ht_once_log_new(job->log ? job->log : ht_engine_log(job->engine)),
                          .progress = {.options = &job->options, .comm = job->comm},
                          .plan_cache = job->plan_cache ? job->plan_cache : ht_plan_cache_new(),
                          .focus.step = -1};
    g_mutex_init(&self->progress.lock);
    const ht_remote_waiter before = ht_progress_watch(&self->progress);
    bool opened = ht_inputs_open(&self->inputs, job, error);
    ht_remote_set_waiter(before);
    if (!opened || !ht_outputs_init(&self->outputs, job, &self->inputs, error))
        return NULL;
    self->tmp_dir = choose_tmp_dir(self);
    if (!ht_job_tables_init(self, error))
        return NULL;
    for (int64_t index = 0; index < self->inputs.image_count; index++)
        if (!describe_image(self, index, error))
            return NULL;
    return g_steal_pointer(&self);
}

void ht_job_close(ht_open_job *job)
{
    if (!job->job->plan_cache)
        ht_plan_cache_free(job->plan_cache);
    g_clear_pointer(&job->tables, ht_job_tables_free);
    ht_outputs_clear(&job->outputs);
    ht_inputs_close(&job->inputs);
    ht_once_log_free(job->log);
    g_free(job->tmp_dir);
    g_mutex_clear(&job->progress.lock);
    g_mutex_clear(&job->chosen_lock);
    g_free(job->published);
    g_free(job);
}

int64_t ht_job_image_count(const ht_open_job *job)
{
    return job->inputs.readers[0]->count;
}

const ht_target *ht_job_target(const ht_open_job *job, int output)
{
    return &job->outputs.each[output].targets[0];
}

bool ht_job_check_output_path(const ht_open_job *job, const char *path, GError **error)
{
    return ht_inputs_check_output_path(&job->inputs, path, error);
}
