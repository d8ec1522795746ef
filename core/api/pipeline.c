#include <string.h>

#include "api/api.h"
#include "job/buffer.h"

static ht_pipeline *pipeline_new(ht_context *context, ht_script *script)
{
    ht_pipeline *pipeline = g_new(ht_pipeline, 1);
    *pipeline = (ht_pipeline){.context = context, .script = script};
    g_mutex_init(&pipeline->checking);
    return pipeline;
}

ht_pipeline *ht_pipeline_load(ht_context *context, const char *path, ht_error **error)
{
    GError *cause = NULL;
    ht_script *script = ht_script_load(path, &cause);
    return ht_error_export(cause, error) ? pipeline_new(context, script) : NULL;
}

ht_pipeline *ht_pipeline_parse(ht_context *context, const char *text, ht_error **error)
{
    GError *cause = NULL;
    ht_script *script = ht_script_parse(text, &cause);
    return ht_error_export(cause, error) ? pipeline_new(context, script) : NULL;
}

bool ht_pipeline_add(ht_pipeline *pipeline, const char *step, ht_error **error)
{
    GError *cause = NULL;
    if (ht_script_add(pipeline->script, step, &cause))
        g_clear_pointer(&pipeline->recipe, ht_recipe_free);
    return ht_error_export(cause, error);
}

bool ht_pipeline_set(ht_pipeline *pipeline, const char *assignment, ht_error **error)
{
    GError *cause = NULL;
    if (ht_script_set(pipeline->script, assignment, &cause))
        g_clear_pointer(&pipeline->recipe, ht_recipe_free);
    return ht_error_export(cause, error);
}

void ht_pipeline_free(ht_pipeline *pipeline)
{
    if (!pipeline)
        return;
    ht_recipe_free(pipeline->recipe);
    ht_script_free(pipeline->script);
    g_mutex_clear(&pipeline->checking);
    g_free(pipeline);
}

bool ht_pipeline_prepare(ht_pipeline *pipeline, ht_job *job, GError **error)
{
    ht_context *context = pipeline->context;
    g_mutex_lock(&pipeline->checking);
    if (!pipeline->recipe)
        pipeline->recipe =
            ht_script_check(pipeline->script, context->registry, &context->log, error);
    job->recipe = pipeline->recipe;
    g_mutex_unlock(&pipeline->checking);
    job->engine = context->engine;
    return job->recipe != NULL;
}

bool ht_run_file(ht_pipeline *pipeline, const char *input, const char *output,
                 const ht_run_options *options, ht_error **error)
{
    GError *cause = NULL;
    ht_job job = {.input = input, .output = output};
    bool done = ht_options_import(&job.options, sizeof job.options, options, &cause) &&
                ht_pipeline_prepare(pipeline, &job, &cause) && ht_job_run(&job, &cause);
    return ht_error_export(cause, error) && done;
}

ht_batch *ht_pipeline_batch(ht_pipeline *pipeline, const char *const *inputs, const char *output,
                            const ht_batch_options *batch, const ht_run_options *options,
                            GError **error)
{
    ht_job model = {0};
    ht_batch_options own = {0};
    bool ready = ht_options_import(&own, sizeof own, batch, error) &&
                 ht_options_import(&model.options, sizeof model.options, options, error) &&
                 ht_pipeline_prepare(pipeline, &model, error);
    return ready ? ht_batch_new(&model, inputs, output, &own, error) : NULL;
}

bool ht_run_batch(ht_pipeline *pipeline, const char *const *inputs, const char *output,
                  const ht_batch_options *batch, const ht_run_options *options, ht_error **error)
{
    GError *cause = NULL;
    g_autoptr(ht_batch) files = ht_pipeline_batch(pipeline, inputs, output, batch, options, &cause);
    bool done = files && ht_batch_run(files, NULL, &cause);
    return ht_error_export(cause, error) && done;
}

static bool import_buffer(ht_buffer *to, const ht_buffer *from, const char *role, GError **error)
{
    if (!from)
        return ht_fail(error, HT_REFUSED, "the %s buffer is NULL", role);
    return ht_options_import(to, sizeof *to, from, error) ||
           ht_fail_within(error, "the %s buffer", role);
}

bool ht_plan_buffer(ht_pipeline *pipeline, const ht_buffer *input, ht_buffer *result,
                    ht_error **error)
{
    GError *cause = NULL;
    ht_job job = {0};
    ht_buffer from = {0}, to = {0};
    bool done = import_buffer(&from, input, "input", &cause) &&
                import_buffer(&to, result, "result", &cause) &&
                ht_pipeline_prepare(pipeline, &job, &cause) &&
                ht_buffers_describe(&job, &from, 1, &to, &cause);
    if (done) {
        to.size = result->size;
        memcpy(result, &to, MIN(to.size, sizeof to));
    }
    return ht_error_export(cause, error) && done;
}

bool ht_run_buffer(ht_pipeline *pipeline, const ht_buffer *input, const ht_buffer *output,
                   const ht_run_options *options, ht_error **error)
{
    GError *cause = NULL;
    ht_job job = {0};
    ht_buffer from = {0}, to = {0};
    bool done = import_buffer(&from, input, "input", &cause) &&
                import_buffer(&to, output, "output", &cause) &&
                ht_options_import(&job.options, sizeof job.options, options, &cause) &&
                ht_pipeline_prepare(pipeline, &job, &cause) &&
                ht_buffers_run(&job, &from, 1, &to, &cause);
    return ht_error_export(cause, error) && done;
}
