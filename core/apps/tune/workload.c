/* The image is a noisy ramp of 16-bit samples. The progress callback watches the pace, and cancels
 * a run that is plainly too slow. */
#include "apps/tune/workload.h"

#include <libdeflate.h>

#include "base/machine.h"
#include "formats/buffer.h"
#include "job/job.h"
#include "pipeline/script.h"

static const char pipeline[] = {
#include "config/tuning.ini.inc"
};

enum { WIDTH = 8192, CPU_ROWS_PER_CORE = 768, MOST_ROWS = 16384, NOISE_BITS = 11 };

static size_t bytes_of(const ht_buffer *buffer)
{
    return buffer->width * buffer->height * sizeof(uint16_t);
}

static void generate(const ht_buffer *buffer)
{
    uint16_t *sample = buffer->data;
    uint32_t noise = 1;
    for (int64_t y = 0; y < buffer->height; y++)
        for (int64_t x = 0; x < buffer->width; x++) {
            noise = noise * 1664525 + 1013904223;
            *sample++ = (uint16_t)(x + y + (noise >> (32 - NOISE_BITS)));
        }
}

bool ht_workload_init(ht_workload *workload, ht_registry *registry, ht_engine *engine,
                      const ht_profile *profile, GError **error)
{
    int64_t rows = profile->gpu ? MOST_ROWS : CPU_ROWS_PER_CORE * ht_machine_processors();
    ht_buffer shape = {
        .size = sizeof shape, .type = HT_UINT16, .width = WIDTH, .height = MIN(rows, MOST_ROWS)};
    g_autoptr(ht_script) script = ht_script_parse(pipeline, NULL);
    *workload = (ht_workload){ht_script_check(script, registry, ht_engine_log(engine), error),
                              shape, shape};
    if (!workload->recipe)
        return false;
    workload->input.data = g_try_malloc(bytes_of(&shape));
    workload->output.data = g_try_malloc(bytes_of(&shape));
    if (!workload->input.data || !workload->output.data)
        return ht_fail(error, HT_FAILED, "out of memory for an image to tune on");
    generate(&workload->input);
    return true;
}

void ht_workload_clear(ht_workload *workload)
{
    ht_recipe_free(workload->recipe);
    g_free(workload->input.data);
    g_free(workload->output.data);
}

typedef struct stopwatch {
    double least_pace;
    double first_time, first_pixels; /* at the first tile, when the programs have been built */
} stopwatch;

static bool keeps_pace(void *user, double fraction, int64_t pixels)
{
    const double grace_seconds = 0.2;
    stopwatch *watch = user;
    if (watch->first_pixels == 0) {
        watch->first_time = ht_now();
        watch->first_pixels = (double)pixels;
    }
    double seconds = (ht_now() - watch->first_time) / 1e6 - grace_seconds;
    return fraction > 0.5 || (double)pixels - watch->first_pixels >= watch->least_pace * seconds;
}

bool ht_workload_run(const ht_workload *workload, ht_engine *engine, double least_pace,
                     double *pace, uint32_t *checksum, GError **error)
{
    stopwatch watch = {.least_pace = least_pace};
    g_autofree ht_location *inputs = g_new0(ht_location, workload->recipe->step_count);
    inputs[0] = ht_buffer_location(&workload->input);
    ht_job job = {.engine = engine,
                  .recipe = workload->recipe,
                  .options = {.progress = keeps_pace, .user = &watch},
                  .inputs = inputs,
                  .outputs = &(ht_job_output){.location = ht_buffer_location(&workload->output)}};
    const ht_buffer *output = &workload->output;
    double start = ht_now();
    if (!ht_job_run(&job, error))
        return false;
    *pace = 1e6 * (double)(output->width * output->height) / (ht_now() - start);
    *checksum = libdeflate_crc32(0, output->data, bytes_of(output));
    return true;
}
