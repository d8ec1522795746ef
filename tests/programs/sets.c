/* Joins the slices in/s1.tif, in/s2.tif and in/s10.tif through each public call. Every sample of a
 * slice is its number. */
#include <string.h>

#include "check.h"

enum { WIDTH = 7, HEIGHT = 5 };

static void check_refusal(bool done, ht_error **error, const char *words)
{
    CHECK(!done && (*error)->status == HT_REFUSED && strstr((*error)->message, words));
    ht_error_free(*error);
    *error = NULL;
}

static void check_general_call(ht_pipeline *pipeline)
{
    const ht_port ten = {sizeof ten, .path = "in/s10.tif"}, two = {sizeof two, .path = "in/s2.tif"};
    ht_request request = {sizeof request, .inputs = (const ht_port *[]){&ten, &two, NULL}};
    unsigned char samples[2][HEIGHT][WIDTH] = {0};
    ht_buffer stack = {.size = sizeof stack};
    CHECK(ht_describe(pipeline, &request, NULL, &stack, NULL));
    CHECK(stack.planes == 2 && stack.planes * stack.plane_stride == sizeof samples);
    stack.data = samples;
    const ht_port to = {sizeof to, .buffer = &stack};
    request.outputs = (const ht_port *[]){&to, NULL};
    CHECK(ht_run(pipeline, &request, NULL, NULL));
    CHECK(samples[0][4][6] == 2 && samples[1][0][0] == 10);

    ht_error *error = NULL;
    const ht_run_options overwrite = {.size = sizeof overwrite, .overwrite = true};
    request.outputs = (const ht_port *[]){&two, NULL};
    check_refusal(ht_run(pipeline, &request, &overwrite, &error), &error, "in/s2.tif is an input");
    check_refusal(ht_plan_buffer(pipeline, &stack, &stack, &error), &error, "`join`");
}

static void check_split(ht_pipeline *pipeline)
{
    CHECK(ht_pipeline_set(pipeline, "output.split=inputs", NULL));
    CHECK(ht_run_file(pipeline, "in", "slices", NULL, NULL));
    const ht_port from = {sizeof from, .path = "in"}, to = {sizeof to, .path = "general"};
    const ht_request request = {sizeof request, .inputs = (const ht_port *[]){&from, NULL},
                                .outputs = (const ht_port *[]){&to, NULL}};
    ht_error *error = NULL;
    check_refusal(ht_run(pipeline, &request, NULL, &error), &error, "ht_run_batch");
}

static void check_second_input(ht_context *context)
{
    ht_pipeline *pipeline =
        parse(context, "[all]\nfile = none*.tif\njoin = z\n[output]\ninput = all");
    const ht_port one = {sizeof one, .path = "in/s1.tif"};
    const ht_port all = {sizeof all, .name = "all", .path = "in"};
    const ht_request request = {sizeof request, .inputs = (const ht_port *[]){&one, &all, NULL}};
    ht_buffer stack = {.size = sizeof stack};
    CHECK(ht_describe(pipeline, &request, NULL, &stack, NULL) && stack.planes == 3);
    ht_pipeline_free(pipeline);
}

int main(void)
{
    ht_context *context = ht_context_new(NULL, NULL);
    ht_pipeline *pipeline = parse(context, "[source]\njoin = z\n");
    CHECK(ht_run_file(pipeline, "in", "stack.tif", NULL, NULL));
    char *plan = ht_report_plan(pipeline, "in", NULL);
    CHECK(plan && strstr(plan, "in/s10.tif"));
    free(plan);
    check_general_call(pipeline);
    check_split(pipeline);
    check_second_input(context);
    ht_pipeline_free(pipeline);
    ht_context_free(context);
    return 0;
}
