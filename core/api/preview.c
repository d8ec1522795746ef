/* The public call that writes a preview. */
#include "apps/preview/preview.h"

#include "api/api.h"
#include "apps/preview/variant.h"

bool ht_preview_file(ht_pipeline *pipeline, const char *input, const char *sheet,
                     const ht_preview_options *preview, const ht_run_options *options,
                     ht_error **error)
{
    GError *cause = NULL;
    /* Another thread's check of the pipeline may be resolving its paths. */
    g_mutex_lock(&pipeline->checking);
    g_autoptr(ht_script) script = ht_script_copy(pipeline->script);
    g_mutex_unlock(&pipeline->checking);
    ht_preview request = {.engine = pipeline->context->engine,
                          .registry = pipeline->context->registry,
                          .script = script,
                          .input = input,
                          .sheet = sheet};
    bool done = ht_options_import(&request.what, sizeof request.what, preview, &cause) &&
                ht_options_import(&request.options, sizeof request.options, options, &cause) &&
                ht_preview_write(&request, &cause);
    return ht_error_export(cause, error) && done;
}
