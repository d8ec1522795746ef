/* region PIPELINE INPUT OUTPUT MEMORY X Y Z T WIDTH HEIGHT DEPTH FRAMES: runs a part of a file. */
#include "check.h"

static void say(void *user, ht_level level, const char *text)
{
    (void)user;
    (void)level;
    puts(text);
}

int main(int argc, char **argv)
{
    CHECK(argc == 13);
    int64_t numbers[9];
    for (int i = 0; i < 9; i++)
        numbers[i] = strtoll(argv[4 + i], NULL, 10);
    ht_context_options options = {.size = sizeof options, .memory = numbers[0], .message = say};
    ht_context *context = ht_context_new(&options, NULL);
    ht_error *error = NULL;
    ht_pipeline *pipeline = ht_pipeline_load(context, argv[1], &error);
    const ht_port input = {sizeof input, .path = argv[2]},
                  output = {sizeof output, .path = argv[3]};
    const ht_request request = {sizeof request,
                                .inputs = (const ht_port *[]){&input, NULL},
                                (const ht_port *[]){&output, NULL},
                                numbers[1],
                                numbers[2],
                                numbers[3],
                                numbers[4],
                                numbers[5],
                                numbers[6],
                                numbers[7],
                                numbers[8]};
    bool done = pipeline && ht_run(pipeline, &request, NULL, &error);
    if (!done)
        fprintf(stderr, "%s\n", error->message);
    ht_error_free(error);
    ht_pipeline_free(pipeline);
    ht_context_free(context);
    return !done;
}
