#include "run/job.h"

#include <inttypes.h>

#include "base/lock.h"
#include "base/type.h"
#include "run/outputs.h"

typedef struct running {
    const ht_job *job;
    ht_files files;
    ht_log log; /* it says each warning once, however often a graph is built */
    GMutex lock;
    GHashTable *warnings;
    char *tmp_dir;
    ht_progress progress;
    int gathers; /* the most that a graph has asked for */
} running;

/* One image's graph, and the course that its statistics came by. */
typedef struct attempt {
    ht_course course;
    bool sweeps; /* statistics are swept for, or planned; if not, they are all 0 */
    int gathers;
    ht_graph *graph;
    ht_output *outputs;
} attempt;

static void clear_attempt(attempt *self)
{
    ht_course_clear(&self->course);
    ht_graph_free(self->graph);
    g_free(self->outputs);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(attempt, clear_attempt)

static void emit_once(void *user, ht_level level, const char *text)
{
    running *self = user;
    HT_HOLD(&self->lock);
    if (level != HT_WARNING || g_hash_table_add(self->warnings, g_strdup(text)))
        ht_say(ht_engine_log(self->job->engine), level, "%s", text);
}

static void emit_nothing(void *user G_GNUC_UNUSED, ht_level level G_GNUC_UNUSED,
                         const char *text G_GNUC_UNUSED)
{
}

static int64_t memory_of(const ht_job *job)
{
    return job->memory ? job->memory : ht_engine_options(job->engine)->memory;
}

static double pixels_of(const running *self, int64_t index)
{
    const ht_image *image = &ht_files_image(&self->files, 0, index)->image;
    return (double)image->width * (double)image->height * (double)(image->depth * image->frames);
}

static bool start(running *self, const ht_job *job, GError **error)
{
    const char *tmp_dir = ht_engine_options(job->engine)->tmp_dir;
    *self = (running){.job = job,
                      .log = {emit_once, self},
                      .warnings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                      .tmp_dir = tmp_dir       ? g_strdup(tmp_dir)
                                 : job->output ? g_path_get_dirname(job->output)
                                               : g_strdup(g_get_tmp_dir()),
                      .progress.options = &job->options};
    g_mutex_init(&self->lock);
    g_mutex_init(&self->progress.lock);
    if (!ht_files_open(&self->files, job->recipe, job->input, job->held, error))
        return false;
    for (int64_t index = 0; index < self->files.image_count; index++)
        self->progress.pixels += pixels_of(self, index);
    return true;
}

static void stop(running *self)
{
    ht_files_close(&self->files);
    g_hash_table_unref(self->warnings);
    g_free(self->tmp_dir);
    g_mutex_clear(&self->lock);
    g_mutex_clear(&self->progress.lock);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(running, stop)

/* ---- One image ---- */

static const ht_statistics *gather(const ht_builder *builder, const ht_graph *graph,
                                   const ht_reduce *reduce, GError **error)
{
    attempt *self = builder->user;
    self->gathers++;
    return ht_course_gather(&self->course, graph, reduce, self->sweeps, error);
}

static attempt new_attempt(running *self, bool sweeps)
{
    return (attempt){.course = {.engine = self->job->engine,
                                .log = &self->log,
                                .threads = self->job->threads
                                               ? self->job->threads
                                               : ht_engine_options(self->job->engine)->threads,
                                .memory = memory_of(self->job),
                                .tmp_dir = self->tmp_dir},
                     .sweeps = sweeps,
                     .outputs = g_new(ht_output, self->job->recipe->output_count)};
}

static attempt new_real_attempt(running *self, int64_t index)
{
    attempt real = new_attempt(self, true);
    real.course.progress = &self->progress;
    real.course.share = pixels_of(self, index) / self->progress.pixels;
    real.course.sweeps = self->gathers + 1;
    return real;
}

static bool build(running *self, attempt *into, int64_t index, GError **error)
{
    g_autofree ht_input *inputs = ht_files_inputs(&self->files, index);
    ht_builder builder = {.recipe = self->job->recipe,
                          .inputs = inputs,
                          .memory = ht_course_ceiling(&into->course),
                          .log = &self->log,
                          .gather = gather,
                          .load = ht_files_load_arg,
                          .user = into};
    into->graph = ht_graph_build(&builder, into->outputs, error);
    return into->graph != NULL;
}

static bool sweep(running *self, attempt *by, ht_outputs *outputs, int64_t index, GError **error)
{
    return build(self, by, index, error) &&
           ht_outputs_deliver(outputs, index, &by->course, by->graph, by->outputs, error);
}

/* Plans an image. If it does not fit --memory, finds out what it would fit. */
static bool plan(running *self, ht_outputs *outputs, int64_t index, json_t *report, GError **error)
{
    const int64_t given = memory_of(self->job);
    for (int64_t memory = given;;) {
        g_auto(attempt) dry = new_attempt(self, true);
        g_autoptr(GError) cause = NULL;
        dry.course.memory = memory;
        dry.course.report = report && memory == given ? json_object_get(report, "sweeps") : NULL;
        if (sweep(self, &dry, outputs, index, &cause)) {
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

/* ---- All images ---- */

/* Checks the pipeline against every image, before any pixel is read. */
static ht_outputs *lay_out(running *self, const char *path, bool widen, GError **error)
{
    g_autoptr(ht_outputs) outputs = ht_outputs_new(&self->files, path, self->job->sink, widen);
    for (int64_t index = 0; index < self->files.image_count; index++) {
        g_auto(attempt) dry = new_attempt(self, false);
        if (!build(self, &dry, index, error))
            return NULL;
        ht_outputs_describe(outputs, index, dry.outputs);
        self->gathers = MAX(self->gathers, dry.gathers);
    }
    return ht_outputs_lay_out(outputs, self->job, self->tmp_dir, &self->log, error)
               ? g_steal_pointer(&outputs)
               : NULL;
}

static bool is_like_the_last(const running *self, int64_t index)
{
    if (index == 0)
        return false;
    const ht_image *a = &ht_files_image(&self->files, 0, index)->image;
    const ht_image *b = &ht_files_image(&self->files, 0, index - 1)->image;
    return a->width == b->width && a->height == b->height && a->depth == b->depth &&
           a->bands == b->bands && a->type == b->type;
}

static bool write_outputs(running *self, bool widen, GError **error)
{
    g_autoptr(ht_outputs) outputs = lay_out(self, self->job->output, widen, error);
    if (!outputs)
        return false;
    bool has_ceiling = memory_of(self->job);
    for (int64_t index = 0; has_ceiling && index < self->files.image_count; index++)
        if (!is_like_the_last(self, index) && !plan(self, outputs, index, NULL, error))
            return false;

    self->progress.share = 0;
    if (!ht_outputs_open(outputs, error) || !ht_progress_add(&self->progress, 0, error))
        return false;
    for (int64_t index = 0; index < self->files.image_count; index++) {
        g_auto(attempt) real = new_real_attempt(self, index);
        if (!sweep(self, &real, outputs, index, error))
            return false;
    }
    return ht_progress_add(&self->progress, 1, error) &&
           ht_outputs_publish(outputs, &self->log, error);
}

bool ht_job_run(const ht_job *job, GError **error)
{
    g_auto(running) self;
    if (!start(&self, job, error))
        return false;
    /* Whether the values fit a source's odd bit depth shows only as they are made. */
    g_autoptr(GError) cause = NULL;
    if (write_outputs(&self, false, &cause))
        return true;
    if (cause->code == HT_TOO_WIDE)
        return write_outputs(&self, true, error);
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

bool ht_job_describe(const ht_job *job, ht_image *image, GError **error)
{
    g_auto(running) self;
    if (!start(&self, job, error))
        return false;
    self.log.emit = emit_nothing; /* the run will warn */
    g_auto(attempt) dry = new_attempt(&self, false);
    if (!build(&self, &dry, 0, error))
        return false;
    *image = dry.outputs[0].image;
    return true;
}

json_t *ht_job_explain(const ht_job *job, GError **error)
{
    g_auto(running) self;
    if (!start(&self, job, error))
        return NULL;
    g_autoptr(ht_outputs) outputs = lay_out(&self, NULL, false, error);
    if (!outputs)
        return NULL;
    json_t *images = json_array();
    json_auto_t *report =
        json_pack("{so so}", "images", images, "outputs", ht_outputs_report(outputs));
    for (int64_t first = 0, next; first < self.files.image_count; first = next) {
        for (next = first + 1; next < self.files.image_count && is_like_the_last(&self, next);)
            next++;
        json_t *image = json_pack("{sI sI s[]}", "first_page", (json_int_t)first + 1, "pages",
                                  (json_int_t)(next - first), "sweeps");
        json_array_append_new(images, image);
        if (!plan(&self, outputs, first, image, error))
            return NULL;
    }
    return json_incref(report);
}

static json_t *report_bands(const ht_statistics *statistics)
{
    json_t *bands = json_array();
    for (int band = 0; band < statistics->bands; band++) {
        const ht_summary *of = statistics->summaries[band];
        const char *const keys[] = {"min", "max", "mean", "deviation"};
        const double values[] = {of->min, of->max, of->mean, of->deviation};
        json_t *row = json_pack("{si sI}", "band", band + 1, "valid", (json_int_t)of->count);
        for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
            json_t *number = of->count ? json_real(values[i]) : NULL;
            json_object_set_new(row, keys[i], number ? number : json_null());
        }
        json_array_append_new(bands, row);
    }
    return bands;
}

json_t *ht_job_statistics(const ht_job *job, GError **error)
{
    g_auto(running) self;
    if (!start(&self, job, error))
        return NULL;
    json_auto_t *images = json_array();
    for (int64_t index = 0; index < self.files.image_count; index++) {
        g_auto(attempt) real = new_real_attempt(&self, index);
        if (!build(&self, &real, index, error))
            return NULL;
        const ht_statistics *statistics =
            ht_course_gather(&real.course, real.graph,
                             &(ht_reduce){.input = &real.outputs[0].result->image}, true, error);
        if (!statistics)
            return NULL;
        json_array_append_new(images, report_bands(statistics));
    }
    return json_incref(images);
}
