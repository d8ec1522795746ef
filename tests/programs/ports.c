/* ht_run and ht_describe with named inputs and outputs. test_general_call.py checks the files. */
#include <string.h>

#include "check.h"

enum { WIDTH = 37, HEIGHT = 23, PLANES = 6, FRAMES = 2 };

static uint16_t light[PLANES][HEIGHT][WIDTH], dark[HEIGHT][WIDTH];
static float difference[PLANES][HEIGHT][WIDTH], sum[PLANES][HEIGHT][WIDTH];

static const char text[] = "[dark]\nfile = missing.tif\n"
                           "[less]\nfilter = expr\ninput = source, dark\nexpr = a - b\n"
                           "[more]\nfilter = expr\ninput = source, dark\nexpr = a + b\n"
                           "[output]\ninput = less\n[output Sum]\ninput = more\n";

static ht_buffer buffer_of(void *data, ht_type type, int planes)
{
    return (ht_buffer){sizeof(ht_buffer),
                       data,
                       type,
                       WIDTH,
                       HEIGHT,
                       .planes = planes,
                       .frames = planes > 1 ? FRAMES : 0};
}

#define IN_FILE(name, file)                                                                        \
    &(const ht_port)                                                                               \
    {                                                                                              \
        sizeof(ht_port), name, .path = (file)                                                      \
    }
#define IN_MEMORY(name, samples)                                                                   \
    &(const ht_port)                                                                               \
    {                                                                                              \
        sizeof(ht_port), name, .buffer = (samples)                                                 \
    }
#define PORTS(...)                                                                                 \
    (const ht_port *[])                                                                            \
    {                                                                                              \
        __VA_ARGS__, NULL                                                                          \
    }

static void succeeds(ht_pipeline *pipeline, ht_request request)
{
    ht_error *error = NULL;
    request.size = sizeof request;
    if (!ht_run(pipeline, &request, NULL, &error))
        fprintf(stderr, "%s\n", error->message);
    CHECK(!error);
}

static void is_refused(ht_pipeline *pipeline, ht_request request, const char *words)
{
    ht_error *error = NULL;
    request.size = sizeof request;
    const ht_run_options options = {sizeof options, .overwrite = true};
    CHECK(!ht_run(pipeline, &request, &options, &error));
    if (!strstr(error->message, words))
        fprintf(stderr, "%s\n", error->message);
    CHECK(error->status == HT_REFUSED && strstr(error->message, words));
    ht_error_free(error);
}

static void fill(int seed)
{
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++) {
            dark[y][x] = (uint16_t)sample_at(x, y, 0, seed);
            for (int z = 0; z < PLANES; z++)
                light[z][y][x] = (uint16_t)sample_at(x, y, z, 0);
        }
}

static void check_results(void)
{
    for (int z = 0; z < PLANES; z++)
        for (int y = 0; y < HEIGHT; y++)
            for (int x = 0; x < WIDTH; x++)
                CHECK(difference[z][y][x] == (float)(light[z][y][x] - dark[y][x]) &&
                      sum[z][y][x] == (float)(light[z][y][x] + dark[y][x]));
}

static void check_region(ht_pipeline *pipeline, const ht_port *const *inputs)
{
    float part[2][5][WIDTH - 30];
    ht_request request = {sizeof request, inputs, .x = 30, .y = 3, .z = 1, .t = 1, .height = 5};
    ht_buffer result = {.size = sizeof result};
    CHECK(ht_describe(pipeline, &request, "sum", &result, NULL));
    CHECK(result.type == HT_FLOAT32 && result.width == WIDTH - 30 && result.height == 5 &&
          result.planes == 2 && result.frames == 1);
    result.data = part;
    request.outputs = PORTS(IN_MEMORY("sum", &result));
    succeeds(pipeline, request);
    for (int z = 0; z < 2; z++)
        for (int y = 0; y < 5; y++)
            for (int x = 0; x < WIDTH - 30; x++)
                CHECK(part[z][y][x] == sum[PLANES / FRAMES + 1 + z][3 + y][30 + x]);
}

static void check_refusals(ht_pipeline *pipeline, const ht_port *const *inputs,
                           const ht_port *const *outputs)
{
    const ht_buffer *main_input = inputs[0]->buffer;
    is_refused(pipeline, (ht_request){.inputs = PORTS(inputs[1]), outputs}, "main input");
    is_refused(pipeline, (ht_request){.inputs = inputs}, "needs an output");
    is_refused(pipeline, (ht_request){.inputs = PORTS(inputs[0], inputs[0]), outputs}, "twice");
    is_refused(pipeline, (ht_request){.inputs = PORTS(IN_MEMORY("less", main_input)), outputs},
               "no step less");
    is_refused(pipeline, (ht_request){.inputs = PORTS(IN_MEMORY(NULL, NULL)), outputs},
               "either a path or a buffer");
    is_refused(pipeline, (ht_request){.inputs = inputs, PORTS(IN_FILE("total", "a.tif"))},
               "no [output total]");
    is_refused(pipeline, (ht_request){.inputs = inputs, PORTS(IN_MEMORY(NULL, main_input))},
               "overlaps");
    is_refused(
        pipeline,
        (ht_request){.inputs = inputs, PORTS(IN_FILE(NULL, "a.tif"), IN_FILE("sum", "./a.tif"))},
        "two outputs");
    is_refused(pipeline,
               (ht_request){.inputs = PORTS(inputs[0], IN_FILE("dark", "less.tif")),
                            PORTS(IN_FILE("sum", "less.tif"))},
               "is an input");
    is_refused(pipeline, (ht_request){.inputs = inputs, outputs, .x = 1, .width = WIDTH},
               "along x");
    is_refused(pipeline, (ht_request){.inputs = inputs, outputs, .t = FRAMES}, "along t");
    is_refused(pipeline, (ht_request){.inputs = inputs, outputs, .y = -1}, "from 0");
    is_refused(pipeline, (ht_request){.inputs = inputs, outputs, .x = 1}, "must be 36 x 23");
}

/* A cached plan must not keep the statistics of an earlier call's second buffer. */
static void check_statistics_are_fresh(ht_context *context, const ht_port *const *inputs,
                                       const ht_port *output)
{
    ht_pipeline *pipeline = parse(context, "[dark]\nfile = missing.tif\n[stretch]\ninput = dark\n"
                                           "[expr]\ninput = source, stretch\nexpr = a * 0 + b\n");
    for (int top = 1000; top <= 2000; top += 1000) {
        for (int y = 0; y < HEIGHT; y++)
            for (int x = 0; x < WIDTH; x++)
                dark[y][x] = (uint16_t)(y < 10 ? top - 900 : top);
        succeeds(pipeline, (ht_request){.inputs = inputs, PORTS(output)});
        CHECK(difference[0][0][0] == 0 && difference[0][HEIGHT - 1][0] > 0);
    }
    ht_pipeline_free(pipeline);
}

/* The dark frame's left half is masked, and no step mixes samples. */
static void check_masks_and_tables(ht_context *context)
{
    static uint8_t hidden[HEIGHT][WIDTH], invalid[HEIGHT][WIDTH];
    static uint16_t copy[HEIGHT][WIDTH];
    double total = 0;
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++) {
            hidden[y][x] = x < WIDTH / 2 ? 9 : 0;
            total += hidden[y][x] ? 0 : dark[y][x];
        }
    const ht_buffer masks[] = {buffer_of(hidden, HT_UINT8, 1), buffer_of(invalid, HT_UINT8, 1)};
    ht_buffer input = buffer_of(dark, HT_UINT16, 1), output = buffer_of(copy, HT_UINT16, 1);
    input.mask = &masks[0];
    output.mask = &masks[1];
    ht_table_data *table = NULL;
    const ht_port rows = {sizeof rows, "ALL", .table = &table};
    const ht_port *const *inputs = PORTS(IN_MEMORY(NULL, &input));
    ht_pipeline *pipeline = parse(context, "[table all]\nby = image\n");
    succeeds(pipeline, (ht_request){.inputs = inputs, PORTS(IN_MEMORY(NULL, &output), &rows)});
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            CHECK(invalid[y][x] == !!hidden[y][x] && (invalid[y][x] || copy[y][x] == dark[y][x]));
    const ht_column *const *columns = table->columns;
    CHECK(table->rows == 1 && columns[0]->integers[0] == (int64_t)WIDTH * HEIGHT && !columns[7]);
    CHECK(strcmp(columns[4]->name, "source_sum") == 0 && columns[4]->numbers[0] == total);
    ht_table_data_free(table);

    is_refused(pipeline, (ht_request){.inputs = inputs, PORTS(&rows, &rows)}, "twice");
    is_refused(pipeline, (ht_request){.inputs = inputs, PORTS(&rows), .x = 1}, "region");
    is_refused(pipeline, (ht_request){.inputs = inputs, PORTS(&rows), .page = 2}, "no such page");
    is_refused(pipeline, (ht_request){.inputs = PORTS(&rows), PORTS(&rows)}, "only be an output");
    output.mask = &masks[0];
    is_refused(pipeline, (ht_request){.inputs = inputs, PORTS(IN_MEMORY(NULL, &output))},
               "overlaps");
    input.mask = &(ht_buffer){sizeof(ht_buffer), hidden, HT_UINT8, .width = 1, .height = 1};
    is_refused(pipeline, (ht_request){.inputs = inputs, PORTS(&rows)}, "same size");
    ht_pipeline_free(pipeline);
}

int main(void)
{
    ht_context *context = ht_context_new(NULL, NULL);
    ht_pipeline *pipeline = parse(context, text);
    const ht_buffer buffers[] = {buffer_of(light, HT_UINT16, PLANES), buffer_of(dark, HT_UINT16, 1),
                                 buffer_of(difference, HT_FLOAT32, PLANES),
                                 buffer_of(sum, HT_FLOAT32, PLANES)};
    const ht_port *const *inputs =
        PORTS(IN_MEMORY(NULL, &buffers[0]), IN_MEMORY("DARK", &buffers[1]));
    const ht_port *const *outputs =
        PORTS(IN_MEMORY(NULL, &buffers[2]), IN_MEMORY("sum", &buffers[3]));
    for (int seed = 2; seed >= 1; seed--) {
        fill(seed);
        succeeds(pipeline, (ht_request){.inputs = inputs, outputs});
        check_results();
    }
    check_region(pipeline, inputs);

    /* Buffers to files, and then a file to a buffer. */
    succeeds(pipeline, (ht_request){.inputs = inputs, PORTS(IN_FILE(NULL, "less.tif"))});
    succeeds(pipeline, (ht_request){.inputs = inputs, PORTS(IN_FILE("sum", "only.ome.tif"))});
    ht_pipeline *copy = parse(context, "");
    memset(sum, 0, sizeof sum);
    succeeds(copy, (ht_request){.inputs = PORTS(IN_FILE(NULL, "less.Sum.tif")),
                                PORTS(IN_MEMORY(NULL, &buffers[3]))});
    check_results();
    succeeds(copy, (ht_request){.inputs = PORTS(IN_MEMORY(NULL, &buffers[1])),
                                PORTS(IN_FILE(NULL, "dark.png"))});
    succeeds(copy, (ht_request){.inputs = PORTS(inputs[0]), PORTS(IN_FILE(NULL, "light.tif"))});
    ht_pipeline_free(copy);

    check_refusals(pipeline, inputs, outputs);
    check_statistics_are_fresh(context, inputs, outputs[0]);
    check_masks_and_tables(context);
    ht_pipeline_free(pipeline);
    ht_context_free(context);
    return 0;
}
