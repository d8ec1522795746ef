/* Uses each struct and function of the first halotile.h, on in.tif. The quotes find the frozen copy
 * beside this file. It prints what goes wrong. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "halotile/halotile.h"

#define EXPECT(condition) (void)((condition) || printf("line %d: %s\n", __LINE__, #condition))

static void hear(void *user, ht_level level, const char *text)
{
    *(int *)user += level == HT_WARNING && strstr(text, "absent");
}

static bool advance(void *user, double share, int64_t pixels)
{
    *(bool *)user = share == 1 && pixels > 0;
    return true;
}

static void note(void *user, const ht_outcome *outcome)
{
    EXPECT(outcome->count == 1 && !strcmp(outcome->input, "in.tif") && !outcome->error);
    *(ht_file_state *)user = outcome->state;
}

static bool mentions(char *report, const char *text)
{
    bool found = report && strstr(report, text);
    free(report);
    return found;
}

static void use_files(ht_pipeline *pipeline)
{
    bool finished = false;
    ht_run_options run = {.size = sizeof run, .progress = advance, .user = &finished};
    EXPECT(ht_run_file(pipeline, "in.tif", "one.tif", &run, NULL) && finished);
    ht_file_state state = HT_FILE_PENDING;
    ht_batch_options batch = {
        .size = sizeof batch, .resume = true, .outcome = note, .user = &state};
    const char *const inputs[] = {"in.tif", NULL};
    EXPECT(ht_run_batch(pipeline, inputs, "many/", &batch, NULL, NULL) && state == HT_FILE_DONE);
    EXPECT(ht_run_batch(pipeline, inputs, "many/", &batch, NULL, NULL) && state == HT_FILE_SKIPPED);
    ht_preview_options preview = {.size = sizeof preview, .x = 1, .y = 2, .width = 9, .height = 8};
    EXPECT(ht_preview_file(pipeline, "in.tif", "sheet.png", &preview, NULL, NULL));
    EXPECT(mentions(ht_report_plan(pipeline, "in.tif", NULL), "\"deflate\""));
}

static void use_buffers(ht_pipeline *pipeline)
{
    uint8_t from[2][3] = {{1, 2, 3}, {4, 5, 6}}, to[4] = {0};
    ht_buffer input = {.size = sizeof input,
                       .data = from,
                       .type = HT_UINT8,
                       .width = 2,
                       .height = 2,
                       .y_stride = 3,
                       .has_nodata = true,
                       .nodata = 9};
    ht_buffer output = {.size = sizeof output};
    EXPECT(ht_plan_buffer(pipeline, &input, &output, NULL) && output.nodata == 9);
    output.data = to;
    EXPECT(ht_run_buffer(pipeline, &input, &output, NULL, NULL) && !memcmp(to, "\1\2\4\5", 4));
}

int main(void)
{
    int warnings = 0;
    ht_context_options options = {.size = sizeof options,
                                  .plugin_dirs = (const char *[]){"absent", NULL},
                                  .message = hear,
                                  .user = &warnings};
    ht_context *context = ht_context_new(&options, NULL);
    EXPECT(warnings == 1 && *ht_version());

    ht_error *error = NULL;
    EXPECT(!ht_pipeline_load(context, "absent.ini", &error));
    EXPECT(error->status == HT_REFUSED && strstr(error->message, "absent.ini"));
    ht_error_free(error);

    ht_pipeline *pipeline = ht_pipeline_parse(context, "[pipeline]", NULL);
    EXPECT(ht_pipeline_add(pipeline, "output tile=32", NULL));
    EXPECT(ht_pipeline_set(pipeline, "output.compression=deflate", NULL));
    use_files(pipeline);
    use_buffers(pipeline);
    EXPECT(mentions(ht_report_file(context, "one.tif", false, NULL), "\"deflate\""));
    EXPECT(mentions(ht_report_filters(context, "gaussian", NULL), "\"sigma\""));
    EXPECT(mentions(ht_report_devices(context, NULL), "\"default\""));
    EXPECT(!ht_report_test(context, "absent", NULL, NULL));
    char *(*volatile too_slow_to_call)(ht_context *, ht_error **) = ht_report_tune;
    EXPECT(too_slow_to_call);
    ht_pipeline_free(pipeline);
    ht_context_free(context);
    return 0;
}
