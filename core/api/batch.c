/* The public call that runs a pipeline on many files. */
#include "api/api.h"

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
