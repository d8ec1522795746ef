#include "job/attempt.h"

#include <inttypes.h>

#include "base/once.h"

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
                         .progress = {.options = &job->options, .comm = job->comm},
                         .precedents = job->precedents ? job->precedents : ht_plan_cache_new()};
    g_mutex_init(&self->progress.lock);
    if (!ht_files_open(&self->files, job->recipe, job->input, job->held, error))
        return false;
    for (int64_t index = 0; index < self->files.image_count; index++)
        self->progress.pixels += ht_running_pixels(self, index);
    return true;
}

void ht_running_clear(ht_running *self)
{
    if (!self->job->precedents)
        ht_plan_cache_free(self->precedents);
    ht_files_close(&self->files);
    ht_once_log_free(self->log);
    g_free(self->tmp_dir);
    g_mutex_clear(&self->progress.lock);
}

void ht_attempt_clear(ht_attempt *self)
{
    ht_course_clear(&self->course);
    if (self->graph && !self->is_fleeting)
        ht_plan_cache_leave(self->running->precedents, self->precedent);
    else if (self->precedent)
        ht_precedent_free(self->precedent);
}

/* Statistics last if they are real, and of files other than the main input, such as a flat field.
 * Ranks gather together, so none of them may leave that out. */
static const ht_statistics *gather(const ht_builder *builder, const ht_graph *graph,
                                   const ht_reduce *reduce, GError **error)
{
    ht_attempt *self = builder->user;
    const ht_job *job = self->running->job;
    self->precedent->gathers++;
    self->is_fleeting |= !self->course.progress || job->comm || job->held ||
                         ht_graph_reads(graph, reduce->input, self->precedent->inputs[0].pixels);
    const ht_statistics *statistics =
        ht_course_gather(&self->course, graph, reduce, self->sweeps, error);
    self->is_fleeting |= statistics && statistics->table; /* that belongs to the course */
    return statistics;
}

static void note_warning(void *user, ht_level level G_GNUC_UNUSED, const char *text)
{
    g_ptr_array_add(user, g_strdup(text));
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
                        .running = self};
}

ht_attempt ht_attempt_real(ht_running *self, int64_t index)
{
    ht_attempt real = ht_attempt_dry(self, true);
    real.course.progress = &self->progress;
    real.course.share = ht_running_pixels(self, index) / self->progress.pixels;
    real.course.sweeps = self->gathers + 1;
    return real;
}

/* A file that is a parameter may change at any time. */
static bool has_file_args(const ht_recipe *recipe)
{
    for (const ht_recipe_step *step = recipe->steps; step < recipe->steps + recipe->step_count;
         step++)
        for (int i = 0; step->entry && i < step->entry->param_count; i++)
            if (step->entry->filter.params[i].kind == HT_FILE && step->args[i].value.given)
                return true;
    return false;
}

bool ht_attempt_build(ht_running *self, ht_attempt *into, int64_t index, GError **error)
{
    int64_t memory = ht_course_ceiling(&into->course);
    ht_precedent *own = ht_plan_cache_take(self->precedents, &self->files, index, memory);
    into->precedent = own;
    if (!own->graph) {
        ht_builder builder = {.recipe = self->job->recipe,
                              .inputs = own->inputs,
                              .memory = memory,
                              .log = &(ht_log){note_warning, own->warnings},
                              .gather = gather,
                              .load = ht_files_load_arg,
                              .user = into};
        into->is_fleeting = has_file_args(builder.recipe);
        own->graph = ht_graph_build(&builder, own->outputs, error);
        /* Its passes have copied what they need, so it takes as much memory as one taken over. */
        ht_course_drop_statistics(&into->course);
    }
    for (guint i = 0; i < own->warnings->len; i++)
        ht_say(self->log, HT_WARNING, "%s", (const char *)own->warnings->pdata[i]);
    into->course.compiled_all = own->compiled_all;
    into->graph = own->graph;
    into->outputs = own->outputs;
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
