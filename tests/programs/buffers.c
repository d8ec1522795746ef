/* Runs between buffers: layouts, types, nodata, progress and refusals. */
#include <math.h>
#include <string.h>

#include "check.h"

enum { WIDTH = 301, HEIGHT = 70, PLANES = 2, BANDS = 3, COUNT = WIDTH * HEIGHT * PLANES * BANDS };
enum { PADDED_ROW = 2 * WIDTH + 5, UNTOUCHED = 0x5a };

#define EACH_SAMPLE                                                                                \
    for (int i = 0, band = 0, x = 0, y = 0, z = 0; i < COUNT; i++, band = i % BANDS,               \
             x = i / BANDS % WIDTH, y = i / BANDS / WIDTH % HEIGHT,                                \
             z = i / BANDS / WIDTH / HEIGHT)

static uint16_t samples[COUNT];
static float floats[COUNT];

static ht_buffer dense(void *data, ht_type type)
{
    return (ht_buffer){.size = sizeof(ht_buffer),
                       .data = data,
                       .type = type,
                       .width = WIDTH,
                       .height = HEIGHT,
                       .planes = PLANES,
                       .bands = BANDS};
}

static char *address(const ht_buffer *of, int x, int y, int z, int band)
{
    return (char *)of->data + x * of->x_stride + y * of->y_stride + z * of->plane_stride +
           band * of->band_stride;
}

/* Band after band, bottom row first, with rows at odd addresses. */
static ht_buffer awkward(char *memory)
{
    ht_buffer buffer = dense(memory + (HEIGHT - 1) * PADDED_ROW, HT_UINT16);
    buffer.x_stride = 2;
    buffer.y_stride = -PADDED_ROW;
    buffer.plane_stride = HEIGHT * PADDED_ROW;
    buffer.band_stride = PLANES * buffer.plane_stride;
    return buffer;
}

static void test_layouts(ht_context *context)
{
    static char memory[BANDS * PLANES * HEIGHT * PADDED_ROW];
    memset(memory, UNTOUCHED, sizeof memory);
    ht_buffer input = dense(samples, HT_UINT16), odd = awkward(memory);
    ht_pipeline *pipeline = parse(context, "");
    run(pipeline, &input, &odd);
    EACH_SAMPLE CHECK(!memcmp(address(&odd, x, y, z, band), &samples[i], 2));
    for (size_t i = 0; i < sizeof memory; i++)
        CHECK(i % PADDED_ROW < 2 * WIDTH || memory[i] == UNTOUCHED);

    CHECK(ht_pipeline_add(pipeline, "erode radius=1", NULL));
    ht_buffer output = dense(floats, HT_FLOAT32);
    run(pipeline, &odd, &output);
    EACH_SAMPLE
    {
        int least = samples[i];
        for (int v = y > 0 ? y - 1 : y; v <= y + 1 && v < HEIGHT; v++)
            for (int u = x > 0 ? x - 1 : x; u <= x + 1 && u < WIDTH; u++)
                least = sample_at(u, v, z, band) < least ? sample_at(u, v, z, band) : least;
        CHECK(floats[i] == (float)least);
    }
    ht_pipeline_free(pipeline);
}

static void test_every_type_is_copied(ht_context *context)
{
    static const int bytes[] = {0, 1, 1, 2, 2, 4, 4, 8, 8, 2, 4, 8};
    ht_pipeline *pipeline = parse(context, "[source]\naxes = t");
    for (ht_type type = HT_UINT8; type <= HT_FLOAT64; type++) {
        ht_buffer input = {.size = sizeof input,
                           .data = samples,
                           .type = type,
                           .width = 37,
                           .height = 5,
                           .planes = 3};
        ht_buffer output = {.size = sizeof output};
        CHECK(ht_plan_buffer(pipeline, &input, &output, NULL));
        CHECK(output.type == type && output.planes == 3 &&
              output.plane_stride == 37 * 5 * bytes[type]);
        output.data = memset(floats, 0, sizeof floats);
        run(pipeline, &input, &output);
        CHECK(!memcmp(output.data, samples, 3 * output.plane_stride));
    }
    ht_pipeline_free(pipeline);
}

static void test_plan(ht_context *context)
{
    ht_pipeline *pipeline = parse(context, "[crop]\nmargin = 4\n[output]\ntype = float32");
    ht_buffer input = dense(NULL, HT_UINT16), result = {.size = sizeof result};
    input.rgb = input.has_nodata = true;
    CHECK(ht_plan_buffer(pipeline, &input, &result, NULL));
    CHECK(result.width == WIDTH - 8 && result.height == HEIGHT - 8 && result.planes == PLANES);
    CHECK(result.type == HT_FLOAT32 && result.bands == BANDS && result.rgb && !result.alpha);
    CHECK(result.has_nodata && isnan(result.nodata) && !result.data &&
          result.x_stride == 4 * BANDS);
    ht_pipeline_free(pipeline);
}

static void test_nodata(ht_context *context)
{
    static int16_t shorts[COUNT];
    ht_pipeline *pipeline = parse(context, "[linear]\ngain = -2");
    ht_buffer input = dense(samples, HT_UINT16), output = dense(shorts, HT_INT16);
    input.has_nodata = output.has_nodata = true;
    input.nodata = samples[0];
    output.nodata = -9999;
    run(pipeline, &input, &output);
    for (int i = 0; i < COUNT; i++)
        CHECK(shorts[i] == (samples[i] == samples[0] ? -9999 : -2 * samples[i]));
    output.has_nodata = false;
    run(pipeline, &input, &output);
    for (int i = 0; i < COUNT; i++)
        CHECK(shorts[i] == (samples[i] == samples[0] ? 0 : -2 * samples[i]));
    ht_pipeline_free(pipeline);
}

static void fails(ht_pipeline *pipeline, ht_buffer input, ht_buffer output,
                  const ht_run_options *options, ht_status status, const char *words)
{
    ht_error *error = NULL;
    CHECK(!ht_run_buffer(pipeline, &input, &output, options, &error));
    if (!strstr(error->message, words))
        fprintf(stderr, "%s\n", error->message);
    CHECK(error->status == status && strstr(error->message, words));
    ht_error_free(error);
}

typedef struct watcher {
    double share, stop_at;
    int64_t pixels;
} watcher;

static bool watch(void *user, double share, int64_t pixels)
{
    watcher *seen = user;
    CHECK(share >= seen->share);
    seen->share = share;
    seen->pixels = pixels;
    return share < seen->stop_at;
}

static void test_progress(ht_context *context)
{
    static uint16_t copy[COUNT];
    ht_pipeline *pipeline = parse(context, "");
    ht_buffer input = dense(samples, HT_UINT16), output = dense(copy, HT_UINT16);
    watcher seen = {.stop_at = 2};
    ht_run_options options = {.size = sizeof options, .progress = watch, .user = &seen};
    CHECK(ht_run_buffer(pipeline, &input, &output, &options, NULL));
    CHECK(seen.share == 1 && seen.pixels == COUNT / BANDS);
    seen = (watcher){.stop_at = 0.1};
    fails(pipeline, input, output, &options, HT_CANCELLED, "cancelled");
    CHECK(seen.share < 1);
    ht_pipeline_free(pipeline);
}

static void test_refusals(ht_context *context)
{
    const ht_buffer input = dense(samples, HT_UINT16), output = dense(floats, HT_FLOAT32);
    static const char *const pipelines[][2] = {
        {"[gausian]", "gaussian"},
        {"[crop]\nmargin = 1", "must be 299 x 68"},
        {"[output]\n[output more]", "one output"},
        {"[b]\nfile = {stem}.tif\n[output]\ninput = b", "no {dir} or {stem}"}};
    for (size_t i = 0; i < sizeof pipelines / sizeof *pipelines; i++) {
        ht_pipeline *pipeline = parse(context, pipelines[i][0]);
        fails(pipeline, input, output, NULL, HT_REFUSED, pipelines[i][1]);
        ht_pipeline_free(pipeline);
    }
    ht_pipeline *pipeline = parse(context, "");
    ht_buffer bad[] = {input, input, input, input, input, input, output};
    bad[0].size = 0;
    bad[1].type = 0;
    bad[2].width = 0;
    bad[3].y_stride = INT64_MIN;
    bad[4].data = NULL;
    bad[5].rgb = bad[5].alpha = true;
    static const char *const words[] = {"size", "type",          "sides",   "strides",
                                        "data", "too few bands", "overlaps"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        fails(pipeline, bad[i], output, NULL, HT_REFUSED, words[i]);
    ht_pipeline_free(pipeline);
}

int main(void)
{
    EACH_SAMPLE samples[i] = (uint16_t)sample_at(x, y, z, band);
    ht_context_options options = {.size = sizeof options, .tile_width = 64, .tile_height = 33};
    ht_context *context = ht_context_new(&options, NULL);
    CHECK(context);
    test_layouts(context);
    test_every_type_is_copied(context);
    test_plan(context);
    test_nodata(context);
    test_progress(context);
    test_refusals(context);
    ht_context_free(context);
    return 0;
}
