/* The public calls that make and change a pipeline. It holds a script, which is checked into a
 * recipe when it is first run. */
#include "api/api.h"
#include "device/device.h"

/* The cached plans belong to the recipe, so they go first. */
static void forget_recipe(ht_pipeline *pipeline)
{
    g_clear_pointer(&pipeline->plan_cache, ht_plan_cache_free);
    g_clear_pointer(&pipeline->recipe, ht_recipe_free);
}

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
        forget_recipe(pipeline);
    return ht_error_export(cause, error);
}

bool ht_pipeline_set(ht_pipeline *pipeline, const char *assignment, ht_error **error)
{
    GError *cause = NULL;
    if (ht_script_set(pipeline->script, assignment, &cause))
        forget_recipe(pipeline);
    return ht_error_export(cause, error);
}

bool ht_pipeline_add_input(ht_pipeline *pipeline, const char *name, ht_error **error)
{
    GError *cause = NULL;
    if (ht_script_add_input(pipeline->script, name, &cause))
        forget_recipe(pipeline);
    return ht_error_export(cause, error);
}

void ht_pipeline_set_directory(ht_pipeline *pipeline, const char *directory)
{
    ht_script_set_directory(pipeline->script, directory);
    forget_recipe(pipeline);
}

void ht_pipeline_free(ht_pipeline *pipeline)
{
    if (!pipeline || !ht_devices_check_process(NULL))
        return;
    forget_recipe(pipeline);
    ht_script_free(pipeline->script);
    g_mutex_clear(&pipeline->checking);
    g_free(pipeline);
}

bool ht_pipeline_prepare(ht_pipeline *pipeline, ht_job *job, GError **error)
{
    ht_context *context = pipeline->context;
    if (!ht_devices_check_process(error))
        return false;
    g_mutex_lock(&pipeline->checking);
    if (!pipeline->recipe)
        pipeline->recipe =
            ht_script_check(pipeline->script, context->registry, &context->log, error);
    if (!pipeline->plan_cache)
        pipeline->plan_cache = ht_plan_cache_new();
    job->recipe = pipeline->recipe;
    job->plan_cache = pipeline->plan_cache;
    g_mutex_unlock(&pipeline->checking);
    job->engine = context->engine;
    return job->recipe != NULL;
}
