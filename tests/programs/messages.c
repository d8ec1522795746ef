/* Prints the errors that a program gets for three mistakes, one on each line. */
#include <halotile/halotile.h>
#include <stdio.h>

static void print_error(ht_error **error)
{
    puts(*error ? (*error)->message : "no error");
    ht_error_free(*error);
    *error = NULL;
}

int main(void)
{
    ht_error *error = NULL;
    ht_context *context = ht_context_new(NULL, NULL);
    ht_pipeline *pipeline = ht_pipeline_parse(context, "", NULL);

    ht_pipeline_add(pipeline, "gaussian 2", &error);
    print_error(&error);
    ht_pipeline_set(pipeline, "gaussian.sigma=2", &error);
    print_error(&error);
    ht_run_batch(pipeline, (const char *[]){"empty", NULL}, "out", NULL, NULL, &error);
    print_error(&error);

    ht_pipeline_free(pipeline);
    ht_context_free(context);
    return 0;
}
