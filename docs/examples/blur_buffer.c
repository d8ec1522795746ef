#include <halotile/halotile.h>
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    static float pixels[48][64] = {[24][32] = 1000};
    ht_buffer input = {
        .size = sizeof input, .data = pixels, .type = HT_FLOAT32, .width = 64, .height = 48};
    ht_buffer output = {.size = sizeof output};

    ht_error *error = NULL;
    ht_context *context = ht_context_new(NULL, &error);
    ht_pipeline *pipeline = context ? ht_pipeline_parse(context, "", &error) : NULL;
    bool done = pipeline && ht_pipeline_add(pipeline, "gaussian sigma=2", &error) &&
                ht_plan_buffer(pipeline, &input, &output, &error);
    if (done) {
        output.data = malloc(output.planes * output.plane_stride);
        done = ht_run_buffer(pipeline, &input, &output, NULL, &error);
    }
    if (done)
        printf("the peak is now %.2f\n", ((float *)output.data)[24 * output.width + 32]);
    else
        fprintf(stderr, "%s\n", error->message);

    free(output.data);
    ht_error_free(error);
    ht_pipeline_free(pipeline);
    ht_context_free(context);
    return !done;
}
