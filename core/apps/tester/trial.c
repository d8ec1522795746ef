/* Nothing says which images a filter accepts, so this tries types, band counts and numbers of
 * inputs in turn until one is not refused. Every run is a job from buffers to a buffer. */
#include "apps/tester/trial.h"

#include <math.h>
#include <string.h>

#include "base/type.h"
#include "formats/buffer.h"
#include "job/job.h"
#include "pipeline/script.h"
#include "text/words.h"

/* The small sides are prime, so that no lane width, block or tile divides them. */
enum { SMALL_WIDTH = 131, SMALL_HEIGHT = 97, LARGE_SIDE = 768, PLANES = 3, HOLES_WITHIN = 30 };
#define SPACING "pixel_size=1, 1, 1 um frame_interval=1s"
enum { NODATA_OF_CLASSES = 3 };

/* ---- The step ---- */

static char *make_up(const ht_param *param)
{
    bool bounded = param->min || param->max;
    double value = bounded ? CLAMP(2, param->min, param->max) : 2;
    if (bounded && param->max <= 2 && isfinite(param->min) && param->kind != HT_INTEGER)
        value = (param->min + param->max) / 2;
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_dtostr(number, sizeof number, value);
    g_auto(GStrv) choices = ht_names_split(param->choices ? param->choices : "");
    switch (param->kind) {
    case HT_NUMBER:
    case HT_INTEGER: return g_strdup(number);
    case HT_LIST: return g_strjoin(",", number, number, number, NULL);
    case HT_FLAG: return g_strdup("yes");
    case HT_CHOICE: return g_strdup(choices[0]);
    case HT_STEP: return g_strdup("source");
    default: return NULL;
    }
}

static char *complete_step(const ht_entry *entry, const char *keys, bool *made_up, GError **error)
{
    g_autoptr(GString) step = g_string_new(entry->filter.name);
    g_string_append_printf(step, "%s%s", *keys ? " " : "", keys);
    g_autoptr(ht_script) script = ht_script_parse("", NULL);
    if (!ht_script_add(script, step->str, error))
        return NULL;
    for (const ht_param *param = entry->filter.params; param->name; param++) {
        if (param->preset || param->optional ||
            ht_section_find(script->sections->pdata[0], param->name))
            continue;
        g_autofree char *value = make_up(param);
        *made_up |= value != NULL;
        if (value)
            g_string_append_printf(step, " %s=%s", param->name, value);
    }
    return g_strdup(step->str);
}

/* Further inputs are `file` steps, for which buffers stand in. */
static bool write_recipe(ht_trial *self, ht_registry *registry, bool has_spacing, const ht_log *log,
                         GError **error)
{
    g_autoptr(ht_script) script = ht_script_parse("", NULL);
    if (!ht_script_add(script, self->step, error))
        return false;
    if (has_spacing && !ht_script_add(script, "source " SPACING, error))
        return false;
    g_autoptr(GString) inputs = g_string_new(self->watch.entry.filter.name);
    g_string_append(inputs, ".input=source");
    for (int i = 2; i <= self->input_count; i++) {
        g_autofree char *file =
            g_strdup_printf("source%d file=generated %s", i, has_spacing ? SPACING : "");
        g_string_append_printf(inputs, ",source%d", i);
        if (!ht_script_add(script, file, error))
            return false;
    }
    g_clear_pointer(&self->recipe, ht_recipe_free);
    if (!ht_script_set(script, inputs->str, error) ||
        !(self->recipe = ht_script_check(script, registry, log, error)))
        return false;
    for (int i = 0; i < self->recipe->step_count; i++)
        if (self->recipe->steps[i].entry == self->watch.watched)
            self->recipe->steps[i].entry = &self->watch.entry;
    return true;
}

/* ---- Jobs ---- */

/* A job from buffers to a buffer, and all that it points to. */
typedef struct buffer_job {
    ht_job job;
    ht_location inputs[HT_MAX_INPUTS + 1]; /* by step */
    ht_job_output output;
} buffer_job;

/* `output` is NULL if the result is only to be described. */
static void set_up(buffer_job *self, const ht_trial *trial, ht_engine *engine,
                   const ht_buffer *inputs, const ht_buffer *output)
{
    *self = (buffer_job){.job = {.engine = engine,
                                 .recipe = trial->recipe,
                                 .inputs = self->inputs,
                                 .outputs = &self->output},
                         .output.location = ht_buffer_location(output)};
    for (int step = 0; step < trial->recipe->step_count; step++)
        if (!trial->recipe->steps[step].entry)
            self->inputs[step] = ht_buffer_location(inputs++);
}

static bool describe(const ht_trial *trial, ht_engine *engine, const ht_buffer *inputs,
                     ht_buffer *result, GError **error)
{
    buffer_job call;
    set_up(&call, trial, engine, inputs, NULL);
    call.job.log = &(ht_log){0}; /* The run will give any warnings. */
    g_autoptr(ht_open_job) job = ht_job_open(&call.job, error);
    return job && ht_buffer_describe(&ht_job_target(job, 0)->image, result, error);
}

/* ---- The kind of image ---- */

/* Every input has a nodata value, so that images with and without holes use the same programs. */
static bool accepts(ht_trial *self, ht_engine *engine, ht_type type, const int planes[2],
                    const int bands[2], GError **error)
{
    for (int i = 0; i < self->input_count; i++)
        self->inputs[i] = (ht_buffer){.type = type,
                                      .width = SMALL_WIDTH,
                                      .height = SMALL_HEIGHT,
                                      .planes = planes[0],
                                      .frames = planes[1],
                                      .bands = bands[i > 0],
                                      .rgb = bands[i > 0] == 3,
                                      .has_nodata = true};
    ht_buffer result;
    return describe(self, engine, self->inputs, &result, error);
}

/* Keeps the first refusal in `first`. */
static bool find_image(ht_trial *self, ht_engine *engine, GError **first)
{
    static const ht_type types[] = {HT_UINT16, HT_UINT8, HT_FLOAT32};
    /* All the planes, and among how many frames. */
    static const int planes[][2] = {{PLANES, 1}, {1, 1}, {PLANES, PLANES}, {2 * PLANES, 2}};
    /* Of the first input, and of the others. */
    static const int bands[][2] = {{3, 3}, {1, 1}, {4, 4}, {2, 2},
                                   {3, 1}, {1, 3}, {8, 8}, {16, 16}};
    for (size_t type = 0; type < G_N_ELEMENTS(types); type++)
        for (size_t stack = 0; stack < G_N_ELEMENTS(planes); stack++)
            for (size_t i = 0; i < G_N_ELEMENTS(bands); i++)
                if (accepts(self, engine, types[type], planes[stack], bands[i],
                            *first ? NULL : first))
                    return true;
    return false;
}

bool ht_trial_init(ht_trial *trial, ht_registry *registry, const ht_entry *entry, const char *keys,
                   ht_engine *engine, GError **error)
{
    *trial = (ht_trial){0};
    trial->step = complete_step(entry, keys, &trial->has_made_up_keys, error);
    ht_watch_init(&trial->watch, entry);
    if (!trial->step)
        return false;
    /* One input more than the least is tried first, since it runs more of a filter's code. */
    static const int extra_inputs[] = {1, 0, 2, 3};
    g_autoptr(GError) first = NULL;
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(extra_inputs); i++) {
        trial->input_count = entry->filter.min_inputs + extra_inputs[i / 2];
        if (trial->input_count > entry->filter.max_inputs)
            continue;
        if (!write_recipe(trial, registry, i % 2, ht_engine_log(engine), error))
            return false;
        if (find_image(trial, engine, &first))
            return true;
    }
    return ht_fail(error, HT_REFUSED,
                   "'%s' takes none of the test's images (%s); try other keys with "
                   "the `keys` option",
                   trial->step, first->message);
}

void ht_trial_clear(ht_trial *trial)
{
    ht_recipe_free(trial->recipe);
    g_free(trial->step);
}

/* ---- Running ---- */

static ht_buffer sized(ht_buffer buffer, ht_samples samples)
{
    if (samples == HT_LARGE)
        buffer.width = buffer.height = LARGE_SIDE;
    return buffer;
}

int64_t ht_trial_pixels(const ht_trial *trial, ht_samples samples)
{
    ht_buffer input = sized(trial->inputs[0], samples);
    return input.width * input.height * input.planes;
}

double ht_trial_rescale(ht_type type, double sample)
{
    return 2 * sample + ht_sample_round(type, ht_type_white(type) / 8);
}

ht_buffer ht_buffer_turned(const ht_buffer *buffer)
{
    int64_t bytes = (int64_t)buffer->bands * ht_facts(buffer->type)->bytes;
    ht_buffer turned = *buffer;
    turned.width = buffer->height;
    turned.height = buffer->width;
    char *to = turned.data = g_malloc(buffer->width * buffer->height * buffer->planes * bytes);
    for (int64_t plane = 1; plane <= buffer->planes; plane++)
        for (int64_t x = 0; x < buffer->width; x++)
            for (int64_t up = 1; up <= buffer->height; up++, to += bytes) {
                int64_t row = plane * buffer->height - up;
                memcpy(to, (const char *)buffer->data + (row * buffer->width + x) * bytes, bytes);
            }
    return turned;
}

static double varied(ht_type type, double sample, ht_samples samples)
{
    double dim = ht_sample_round(type, sample / 4);
    return samples == HT_DIM ? dim : samples == HT_RESCALED ? ht_trial_rescale(type, dim) : sample;
}

/* These serve as a mask or as labels, and as directions of flow that have no cycle. */
static double class_at(double level)
{
    return level < 0.5 ? 0 : level < 0.62 ? 1 : level < 0.75 ? 2 : 4;
}

/* Generates noisy waves, which stay above the nodata value of 0, or else cuts them into classes. */
static void *generate(const ht_buffer *like, int seed, ht_samples samples, bool classes)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    int bytes = ht_facts(like->type)->bytes;
    char *data = g_malloc(like->width * like->height * like->planes * like->bands * bytes),
         *at = data;
    double white = ht_type_white(like->type);
    for (int64_t row = 0; row < like->planes * like->height; row++)
        for (int64_t x = 0; x < like->width; x++)
            for (int band = 0; band < like->bands; band++, at += bytes) {
                double wave = sin(0.11 * (double)x + 0.07 * (double)row + band + seed);
                double noise = g_rand_double(random);
                bool hole = samples == HT_HOLES && MAX(x, row % like->height) < HOLES_WITHIN &&
                            noise < 0.15;
                double level = 0.3 + 0.25 * wave + 0.4 * noise;
                double sample =
                    varied(like->type, classes ? class_at(level) : white * level, samples);
                ht_sample_set(like->type, at, hole ? like->nodata : sample);
            }
    return data;
}

bool ht_trial_run(ht_trial *trial, ht_engine *engine, ht_samples samples, ht_result *result,
                  GError **error)
{
    ht_buffer inputs[HT_MAX_INPUTS], planned;
    g_autoptr(GPtrArray) memory = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < trial->input_count; i++) {
        inputs[i] = sized(trial->inputs[i], samples);
        inputs[i].nodata = trial->on_classes ? NODATA_OF_CLASSES : 0;
        inputs[i].data = generate(&inputs[i], i, samples, trial->on_classes);
        if (samples == HT_TURNED) {
            g_ptr_array_add(memory, inputs[i].data);
            inputs[i] = ht_buffer_turned(&inputs[i]);
        }
        g_ptr_array_add(memory, inputs[i].data);
    }
    if (!describe(trial, engine, inputs, &planned, error))
        return false;
    ht_result_clear(result);
    result->count = planned.width * planned.height * planned.planes * planned.bands;
    result->buffer = (ht_buffer){.data = g_try_malloc0_n(result->count, sizeof(float)),
                                 .type = HT_FLOAT32,
                                 .width = planned.width,
                                 .height = planned.height,
                                 .planes = planned.planes,
                                 .frames = planned.frames,
                                 .bands = planned.bands};
    if (!result->buffer.data)
        return ht_fail(error, HT_FAILED,
                       "out of memory for the result; try other keys with the `keys` option");
    buffer_job call;
    set_up(&call, trial, engine, inputs, &result->buffer);
    int64_t started = g_get_monotonic_time();
    bool done = ht_job_run(&call.job, error);
    result->seconds = (double)(g_get_monotonic_time() - started) / G_USEC_PER_SEC;
    return done;
}

void ht_result_clear(ht_result *result)
{
    g_clear_pointer(&result->buffer.data, g_free);
}
