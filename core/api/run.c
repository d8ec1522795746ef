/* The public calls that run a pipeline once. ht_run and ht_describe do the work, and the calls for
 * one file or one buffer are short for them. */
#include <string.h>

#include "api/request.h"
#include "formats/buffer.h"

bool ht_gauge_follow(void *gauge, double share, int64_t pixels)
{
    ht_gauge *self = gauge;
    __atomic_store(&self->share, &share, __ATOMIC_RELAXED);
    __atomic_store(&self->pixels, &pixels, __ATOMIC_RELAXED);
    return !__atomic_load_n(&self->cancel, __ATOMIC_RELAXED);
}

bool ht_run(ht_pipeline *pipeline, const ht_request *request, const ht_run_options *options,
            ht_error **error)
{
    GError *cause = NULL;
    g_auto(ht_call) call = {0};
    bool done = ht_options_import(&call.job.options, sizeof call.job.options, options, &cause) &&
                ht_call_start(&call, pipeline, request, &cause) &&
                ht_call_add_outputs(&call, &cause) && ht_call_join(&call, &cause) &&
                ht_job_run(&call.job, &cause);
    return ht_error_export(cause, error) && done;
}

static bool is_binary(const ht_location *input)
{
    return input->object && ((const ht_buffer *)input->object)->binary;
}

static bool are_all_inputs_binary(const ht_call *call)
{
    for (int step = 0; step < call->job.recipe->step_count; step++)
        if (!call->job.recipe->steps[step].entry && !is_binary(&call->inputs[step]))
            return false;
    return true;
}

/* A result that still has the depth of a binary input either has only selected samples, or has
 * fractions that would all be rounded away. */
static ht_image buffer_image(const ht_call *call, const ht_open_job *job, int output, bool *binary)
{
    const ht_output_options *options = &call->job.recipe->outputs[output].options;
    ht_image image = ht_job_target(job, output)->image;
    *binary = options->bit;
    if (!is_binary(&call->inputs[0]) || options->type || image.type != HT_UINT8 || image.bits != 1)
        return image;
    if (image.categorical)
        *binary = are_all_inputs_binary(call);
    else
        image.type = HT_FLOAT32;
    return image;
}

static bool describe(ht_call *call, const char *name, ht_buffer *result, GError **error)
{
    ht_buffer own = {0};
    if (!result)
        return ht_fail(error, HT_REFUSED, "the result buffer is NULL");
    if (!ht_options_import(&own, sizeof own, result, error))
        return ht_fail_within(error, "the result buffer");
    int index = ht_call_find_output(call, name, error);
    if (index < 0)
        return false;
    call->outputs[index].location = ht_buffer_location(NULL);
    call->job.page = call->job.page ? call->job.page : 1;
    call->job.page_count = 1;
    call->job.log = &(ht_log){0}; /* The run will give any warnings. */
    g_autoptr(ht_open_job) job = ht_call_join(call, error) ? ht_job_open(&call->job, error) : NULL;
    if (!job)
        return false;
    bool binary = false;
    const ht_image image = buffer_image(call, job, index, &binary);
    if (!ht_buffer_describe(&image, &own, error))
        return false;
    own.binary = binary;
    own.pages = ht_job_image_count(job);
    own.size = result->size;
    memcpy(result, &own, MIN(own.size, sizeof own));
    return true;
}

bool ht_describe(ht_pipeline *pipeline, const ht_request *request, const char *output,
                 ht_buffer *result, ht_error **error)
{
    GError *cause = NULL;
    g_auto(ht_call) call = {0};
    bool done =
        ht_call_start(&call, pipeline, request, &cause) && describe(&call, output, result, &cause);
    return ht_error_export(cause, error) && done;
}

/* ---- One input and one output ---- */

static bool run_one(ht_pipeline *pipeline, const ht_port *input, const ht_port *output,
                    const ht_run_options *options, ht_error **error)
{
    ht_request request = {.size = sizeof request,
                          .inputs = (const ht_port *[]){input, NULL},
                          .outputs = (const ht_port *[]){output, NULL}};
    return ht_run(pipeline, &request, options, error);
}

bool ht_run_file(ht_pipeline *pipeline, const char *input, const char *output,
                 const ht_run_options *options, ht_error **error)
{
    GError *cause = NULL;
    ht_job job = {0};
    if (!ht_pipeline_prepare(pipeline, &job, &cause))
        return ht_error_export(cause, error);
    if (ht_recipe_joins(job.recipe))
        return ht_run_batch(pipeline, (const char *[]){input, NULL}, output, NULL, options, error);
    return run_one(pipeline, &(ht_port){sizeof(ht_port), .path = input},
                   &(ht_port){sizeof(ht_port), .path = output}, options, error);
}

/* A call that has only one buffer to fill would silently drop any other output. */
static bool check_one_output(ht_pipeline *pipeline, ht_error **error)
{
    GError *cause = NULL;
    ht_job job = {0};
    if (ht_pipeline_prepare(pipeline, &job, &cause) && job.recipe->output_count > 1)
        ht_fail(&cause, HT_REFUSED,
                "%s: a run into a buffer has one output; remove this one, or call ht_run",
                job.recipe->outputs[1].where);
    else if (!cause && job.recipe->table_count)
        ht_fail(&cause, HT_REFUSED,
                "%s: a run into a buffer writes no table; remove it, or call ht_run",
                job.recipe->tables->where);
    return ht_error_export(cause, error);
}

bool ht_plan_buffer(ht_pipeline *pipeline, const ht_buffer *input, ht_buffer *result,
                    ht_error **error)
{
    const ht_port port = {sizeof port, .buffer = input};
    ht_request request = {.size = sizeof request, .inputs = (const ht_port *[]){&port, NULL}};
    return check_one_output(pipeline, error) &&
           ht_describe(pipeline, &request, NULL, result, error);
}

bool ht_run_buffer(ht_pipeline *pipeline, const ht_buffer *input, const ht_buffer *output,
                   const ht_run_options *options, ht_error **error)
{
    return check_one_output(pipeline, error) &&
           run_one(pipeline, &(ht_port){sizeof(ht_port), .buffer = input},
                   &(ht_port){sizeof(ht_port), .buffer = output}, options, error);
}
