/* Two contexts, each made, used and freed on its own thread, at once. */
#include <pthread.h>

#include "check.h"

enum { WIDTH = 211, HEIGHT = 157, RUNS = 10 };

static void *work(void *argument)
{
    int gain = *(int *)argument;
    ht_context_options options = {
        .size = sizeof options, .tile_width = 32 * gain, .tile_height = 32};
    ht_context *context = ht_context_new(&options, NULL);
    CHECK(context);
    char text[32];
    snprintf(text, sizeof text, "[linear]\ngain = %d", gain);
    ht_pipeline *pipeline = parse(context, text);
    uint16_t *from = calloc(2 * WIDTH * HEIGHT, sizeof *from), *to = from + WIDTH * HEIGHT;
    ht_buffer input = {
        .size = sizeof input, .data = from, .type = HT_UINT16, .width = WIDTH, .height = HEIGHT};
    ht_buffer output = input;
    output.data = to;
    for (int round = 0; round < RUNS; round++) {
        for (int i = 0; i < WIDTH * HEIGHT; i++)
            from[i] = (uint16_t)sample_at(i, round, gain, 0);
        run(pipeline, &input, &output);
        for (int i = 0; i < WIDTH * HEIGHT; i++)
            CHECK(to[i] == gain * from[i]);
    }
    free(from);
    ht_pipeline_free(pipeline);
    ht_context_free(context);
    return NULL;
}

int main(void)
{
    int gains[] = {2, 3};
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        CHECK(pthread_create(&threads[i], NULL, work, &gains[i]) == 0);
    for (int i = 0; i < 2; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    return 0;
}
