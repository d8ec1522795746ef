#include "run/job.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>

#include "base/lock.h"
#include "base/type.h"
#include "run/outputs.h"

/* An image of up to this many pixels has too few tiles for all the cores. */
#define SMALL_PIXELS (1 << 21)
#define LEAST_LANE_MEMORY (32 << 20)
/* A job of up to this many pixels meets a refusal soon enough without being planned first. */
#define BRIEF_PIXELS (1 << 24)

typedef struct running {
    const ht_job *job;
    ht_files files;
    ht_log log; /* it says each warning once, however often a graph is built */
    GMutex lock;
    GHashTable *warnings;
    char *tmp_dir;
    ht_progress progress;
    int gathers; /* the most that a graph has asked for */
    /* The first image's graph, if statistics cannot change it. The others are built anew, so that
     * memory does not grow with the pages. */
    ht_graph *first_graph;
    ht_output *first_outputs;
    atomic_bool lacks_memory;
} running;

/* One image's graph, and the course that its statistics came by. */
typedef struct attempt {
    ht_course course;
    bool sweeps; /* statistics are swept for, or planned; if not, they are all 0 */
    int gathers;
    const ht_graph *graph;
    ht_graph *own_graph;
    ht_output *outputs;
} attempt;

static void clear_attempt(attempt *self)
{
    ht_course_clear(&self->course);
    ht_graph_free(self->own_graph);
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

static size_t outputs_bytes(const running *self)
{
    return self->job->recipe->output_count * sizeof(ht_output);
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
                      .progress = {.options = &job->options, .team = job->team}};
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
    ht_graph_free(self->first_graph);
    g_free(self->first_outputs);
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
                     .outputs = g_malloc(outputs_bytes(self))};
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
    if (index == 0 && self->first_graph) {
        into->graph = self->first_graph;
        memcpy(into->outputs, self->first_outputs, outputs_bytes(self));
        return true;
    }
    g_autofree ht_input *inputs = ht_files_inputs(&self->files, index);
    ht_builder builder = {.recipe = self->job->recipe,
                          .inputs = inputs,
                          .memory = ht_course_ceiling(&into->course),
                          .log = &self->log,
                          .gather = gather,
                          .load = ht_files_load_arg,
                          .user = into};
    into->graph = into->own_graph = ht_graph_build(&builder, into->outputs, error);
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
static ht_outputs *lay_out(running *self, const char *path, uint64_t widened, GError **error)
{
    g_autoptr(ht_outputs) outputs = ht_outputs_new(&self->files, path, self->job->sink, widened);
    for (int64_t index = 0; index < self->files.image_count; index++) {
        g_auto(attempt) dry = new_attempt(self, false);
        if (!build(self, &dry, index, error))
            return NULL;
        ht_outputs_describe(outputs, index, dry.outputs);
        self->gathers = MAX(self->gathers, dry.gathers);
        if (index == 0 && dry.own_graph && !dry.gathers) {
            self->first_graph = g_steal_pointer(&dry.own_graph);
            self->first_outputs = g_steal_pointer(&dry.outputs);
        }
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

static bool plan_all(running *self, ht_outputs *outputs, GError **error)
{
    for (int64_t index = 0; memory_of(self->job) && index < self->files.image_count; index++)
        if (!is_like_the_last(self, index) && !plan(self, outputs, index, NULL, error))
            return false;
    return true;
}

/* Small images go side by side, each in a lane with its share of the threads and the memory. */
typedef struct lanes {
    running *job;
    ht_outputs *outputs;
    GArray *images; /* of int64_t */
    int count, threads;
    atomic_uint next;
    _Atomic(GError *) error; /* the first */
} lanes;

static void narrow_to_lane(const lanes *self, ht_course *course)
{
    course->threads = self->threads / self->count;
    course->memory /= self->count;
}

static bool fits_lanes(const lanes *self)
{
    for (guint i = self->next; memory_of(self->job->job) && i < self->images->len; i++) {
        int64_t index = g_array_index(self->images, int64_t, i);
        if (i > self->next && g_array_index(self->images, int64_t, i - 1) == index - 1 &&
            is_like_the_last(self->job, index))
            continue;
        g_auto(attempt) dry = new_attempt(self->job, true);
        g_autoptr(GError) refusal = NULL;
        narrow_to_lane(self, &dry.course);
        if (!sweep(self->job, &dry, self->outputs, index, &refusal))
            return false;
    }
    return true;
}

static void count_lanes(lanes *self)
{
    const ht_job *job = self->job->job;
    self->count = MIN(self->threads, (int)(self->images->len - self->next));
    if (memory_of(job))
        self->count = (int)MIN(self->count, memory_of(job) / LEAST_LANE_MEMORY);
    if (self->count < 2 || ht_engine_options(job->engine)->device_memory || !fits_lanes(self))
        self->count = 1;
}

static bool make(running *self, attempt *real, ht_outputs *outputs, int64_t index, GError **error)
{
    bool made = sweep(self, real, outputs, index, error);
    self->lacks_memory |= real->course.wanted_memory > 0;
    return made;
}

static void *run_lane(void *user)
{
    lanes *self = user;
    GError *error = NULL, *none = NULL;
    for (guint i; !self->error && !error && (i = self->next++) < self->images->len;) {
        int64_t index = g_array_index(self->images, int64_t, i);
        g_auto(attempt) real = new_real_attempt(self->job, index);
        narrow_to_lane(self, &real.course);
        make(self->job, &real, self->outputs, index, &error);
    }
    if (error && !atomic_compare_exchange_strong(&self->error, &none, error))
        g_error_free(error);
    return NULL;
}

/* The first goes alone, to find how many threads the devices take. */
static bool make_small(running *self, ht_outputs *outputs, GArray *images, GError **error)
{
    lanes all = {self, outputs, images, .next = 1};
    {
        int64_t index = g_array_index(images, int64_t, 0);
        g_auto(attempt) real = new_real_attempt(self, index);
        if (!make(self, &real, outputs, index, error))
            return false;
        all.threads = real.course.most_workers;
    }
    count_lanes(&all);
    ht_run_threads(all.count, run_lane, &all);
    if (all.error)
        g_propagate_error(error, all.error);
    return !all.error;
}

/* What ranks spill together goes beside the output, for --tmp-dir may be a host's own. */
static bool make_large(running *self, ht_outputs *outputs, int64_t index, GError **error)
{
    g_autofree char *shared = self->job->team ? g_path_get_dirname(self->job->output) : NULL;
    g_auto(attempt) real = new_real_attempt(self, index);
    real.course.team = self->job->team;
    real.course.tmp_dir = shared ? shared : self->tmp_dir;
    return make(self, &real, outputs, index, error);
}

/* Ranks split each large image, and take small ones in turn. */
static bool make_all(running *self, ht_outputs *outputs, GError **error)
{
    const ht_team *team = self->job->team;
    g_autoptr(GArray) small = g_array_new(FALSE, FALSE, sizeof(int64_t));
    for (int64_t index = 0, turn = 0; index < self->files.image_count; index++) {
        if (self->files.image_count == 1 || pixels_of(self, index) > SMALL_PIXELS) {
            if (!make_large(self, outputs, index, error))
                return false;
        } else if (!team || turn++ % team->size == team->rank) {
            g_array_append_val(small, index);
        }
    }
    return !small->len || make_small(self, outputs, small, error);
}

static bool write_outputs(running *self, uint64_t widened, GError **error)
{
    g_autoptr(ht_outputs) outputs = lay_out(self, self->job->output, widened, error);
    if (!outputs || (self->progress.pixels > BRIEF_PIXELS && !plan_all(self, outputs, error)))
        return false;
    self->progress.share = 0;
    if (!ht_outputs_open(outputs, error) || !ht_progress_add(&self->progress, 0, error))
        return false;
    g_autoptr(GError) cause = NULL;
    if (make_all(self, outputs, &cause))
        return ht_progress_add(&self->progress, 1, error) &&
               ht_outputs_publish(outputs, self->job->team, &self->log, error);
    /* Only a plan can tell how much memory would do. */
    if (!self->lacks_memory || plan_all(self, outputs, error))
        g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

bool ht_job_run(const ht_job *job, GError **error)
{
    g_auto(running) self;
    GError *cause = NULL;
    bool started = start(&self, job, &cause);
    /* Whether the values fit a source's odd bit depth shows only as they are made. */
    for (uint64_t widened = 0;;) {
        if (started)
            write_outputs(&self, widened, &cause);
        if (ht_team_meet(job->team, "end of job", 0, &cause))
            return true;
        uint64_t narrow = cause->code >= HT_TOO_WIDE ? 1ULL << (cause->code - HT_TOO_WIDE) : 0;
        if (!(narrow & ~widened)) {
            g_propagate_error(error, cause);
            return false;
        }
        widened |= narrow;
        g_clear_error(&cause);
        if (job->team)
            g_clear_error(&job->team->error);
    }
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
    g_autoptr(ht_outputs) outputs = lay_out(&self, NULL, 0, error);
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
