/* For programs that test the installed library, with nothing but its header. */
#include <halotile/halotile.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition);                        \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

static inline ht_pipeline *parse(ht_context *context, const char *text)
{
    ht_pipeline *pipeline = ht_pipeline_parse(context, text, NULL);
    CHECK(pipeline);
    return pipeline;
}

static inline void run(ht_pipeline *pipeline, const ht_buffer *input, const ht_buffer *output)
{
    ht_error *error = NULL;
    if (!ht_run_buffer(pipeline, input, output, NULL, &error))
        fprintf(stderr, "%s\n", error->message);
    CHECK(!error);
}

/* From 1 to 1000. */
static inline int sample_at(int x, int y, int z, int band)
{
    return 1 +
           (int)((x * 7919U + y * 104729U + z * 611953U + band * 15485863U) * 2654435761U >> 8) %
               1000;
}
