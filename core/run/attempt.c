#include "run/attempt.h"

#include <inttypes.h>
#include <string.h>

#include "base/once.h"

static size_t outputs_bytes(const ht_running *self)
{
    return self->job->recipe->output_count * sizeof(ht_output);
}

int64_t ht_job_memory(const ht_job *job)
{
    return job->memory ? job->memory : ht_engine_options(job->engine)->memory;
}

double ht_running_pixels(const ht_running *self, int64_t index)
{
    const ht_image *image = &ht_files_image(&self->files, 0, index)->image;
    return (double)image->width * (double)image->height * (double)(image->depth * image->frames);
}

bool ht_running_start(ht_running *self, const ht_job *job, GError **error)
{
    const char *tmp_dir = ht_engine_options(job->engine)->tmp_dir;
    *self = (ht_running){.job = job,
                         .log = ht_once_log_new(ht_engine_log(job->engine)),
                         .tmp_dir = tmp_dir       ? g_strdup(tmp_dir)
                                    : job->output ? g_path_get_dirname(job->output)
                                                  : g_strdup(g_get_tmp_dir()),
                         .progress = {.options = &job->options, .team = job->team}};
    g_mutex_init(&self->progress.lock);
    if (!ht_files_open(&self->files, job->recipe, job->input, job->held, error))
        return false;
    for (int64_t index = 0; index < self->files.image_count; index++)
        self->progress.pixels += ht_running_pixels(self, index);
    return true;
}

void ht_running_clear(ht_running *self)
{
    ht_graph_free(self->first_graph);
    g_free(self->first_outputs);
    ht_files_close(&self->files);
    ht_once_log_free(self->log);
    g_free(self->tmp_dir);
    g_mutex_clear(&self->progress.lock);
}

void ht_attempt_clear(ht_attempt *self)
{
    ht_course_clear(&self->course);
    ht_graph_free(self->own_graph);
    g_free(self->outputs);
}

static const ht_statistics *gather(const ht_builder *builder, const ht_graph *graph,
                                   const ht_reduce *reduce, GError **error)
{
    ht_attempt *self = builder->user;
    self->gathers++;
    return ht_course_gather(&self->course, graph, reduce, self->sweeps, error);
}

ht_attempt ht_attempt_dry(ht_running *self, bool sweeps)
{
    return (ht_attempt){.course = {.engine = self->job->engine,
                                   .log = self->log,
                                   .threads = self->job->threads
                                                  ? self->job->threads
                                                  : ht_engine_options(self->job->engine)->threads,
                                   .memory = ht_job_memory(self->job),
                                   .recurs = self->job->recurs,
                                   .tmp_dir = self->tmp_dir},
                        .sweeps = sweeps,
                        .outputs = g_malloc(outputs_bytes(self))};
}

ht_attempt ht_attempt_real(ht_running *self, int64_t index)
{
    ht_attempt real = ht_attempt_dry(self, true);
    real.course.progress = &self->progress;
    real.course.share = ht_running_pixels(self, index) / self->progress.pixels;
    real.course.sweeps = self->gathers + 1;
    return real;
}

bool ht_attempt_build(ht_running *self, ht_attempt *into, int64_t index, GError **error)
{
    if (index == 0 && self->first_graph) {
        into->graph = self->first_graph;
        memcpy(into->outputs, self->first_outputs, outputs_bytes(self));
        return true;
    }
    g_autofree ht_input *inputs = ht_files_inputs(&self->files, index);
    ht_builder builder = {.recipe = self->job->recipe,
                          .inputs = inputs,
                          .memory = ht_course_ceiling(&into->course),
                          .log = self->log,
                          .gather = gather,
                          .load = ht_files_load_arg,
                          .user = into};
    into->graph = into->own_graph = ht_graph_build(&builder, into->outputs, error);
    return into->graph != NULL;
}

bool ht_attempt_sweep(ht_running *self, ht_attempt *by, ht_outputs *outputs, int64_t index,
                      GError **error)
{
    return ht_attempt_build(self, by, index, error) &&
           ht_outputs_deliver(outputs, index, &by->course, by->graph, by->outputs, error);
}

bool ht_running_repeats(const ht_running *self, int64_t index)
{
    if (index == 0)
        return false;
    const ht_image *a = &ht_files_image(&self->files, 0, index)->image;
    const ht_image *b = &ht_files_image(&self->files, 0, index - 1)->image;
    return a->width == b->width && a->height == b->height && a->depth == b->depth &&
           a->bands == b->bands && a->type == b->type;
}

bool ht_running_plan(ht_running *self, ht_outputs *outputs, int64_t index, json_t *report,
                     GError **error)
{
    const int64_t given = ht_job_memory(self->job);
    for (int64_t memory = given;;) {
        g_auto(ht_attempt) dry = ht_attempt_dry(self, true);
        g_autoptr(GError) cause = NULL;
        dry.course.memory = memory;
        dry.course.report = report && memory == given ? json_object_get(report, "sweeps") : NULL;
        if (ht_attempt_sweep(self, &dry, outputs, index, &cause)) {
            if (memory != given)
                return ht_fail(
                    error, HT_REFUSED,
                    "%s: the job does not fit --memory; the least that would do is %" PRId64 "M",
                    self->job->input, memory >> 20);
            return !report || json_object_set_new(report, "spill_bytes",
                                                  json_integer(dry.course.spill_bytes)) == 0;
        }
        if (!given || dry.course.wanted_memory <= memory) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
        memory = ht_round_up(dry.course.wanted_memory, 1 << 20);
    }
}
