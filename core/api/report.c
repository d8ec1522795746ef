/* The public calls that report in JSON. Each hands over to the part of the core that knows. */
#include <stdlib.h>

#include "api/api.h"
#include "apps/tester/tester.h"
#include "apps/tune/tune.h"
#include "batch/joined.h"
#include "device/device.h"
#include "formats/formats.h"

/* Takes over both `report` and `cause`. */
static char *export_report(json_t *report, GError *cause, ht_error **error)
{
    char *text = report && !cause ? json_dumps(report, JSON_INDENT(2)) : NULL;
    json_decref(report);
    if (!text && !cause)
        ht_fail(&cause, HT_FAILED, "cannot write the report as JSON");
    ht_error_export(cause, error);
    char *clean = text ? ht_redact(text) : NULL;
    free(text);
    return clean;
}

static void add_name(json_t *names, const char *name)
{
    g_autofree char *valid = name ? g_utf8_make_valid(name, -1) : NULL;
    json_array_append_new(names, valid ? json_string(valid) : json_null());
}

char *ht_report_pipeline(ht_pipeline *pipeline, ht_error **error)
{
    GError *cause = NULL;
    ht_job job = {0};
    if (!ht_pipeline_prepare(pipeline, &job, &cause))
        return export_report(NULL, cause, error);
    json_t *outputs = json_array(), *tables = json_array(), *files = json_array();
    for (int i = 0; i < job.recipe->output_count; i++)
        add_name(outputs, job.recipe->outputs[i].name);
    for (int i = 0; i < job.recipe->table_count; i++)
        add_name(tables, job.recipe->tables[i].name);
    g_autoptr(GPtrArray) paths = ht_recipe_files(job.recipe, true);
    for (guint i = 0; i < paths->len; i++)
        add_name(files, paths->pdata[i]);
    return export_report(
        json_pack("{so so so}", "outputs", outputs, "tables", tables, "files", files), NULL, error);
}

char *ht_report_plan_joined(ht_pipeline *pipeline, const char *const *inputs,
                            const char *const *include, const char *output, ht_error **error)
{
    GError *cause = NULL;
    ht_job job = {.output = output};
    g_autoptr(GPtrArray) paths = ht_pipeline_prepare(pipeline, &job, &cause)
                                     ? ht_joined_give(&job, inputs, include, &cause)
                                     : NULL;
    json_t *plan = paths ? ht_job_explain(&job, &cause) : NULL;
    return export_report(plan, cause, error);
}

char *ht_report_plan(ht_pipeline *pipeline, const char *input, ht_error **error)
{
    return ht_report_plan_joined(pipeline, (const char *[]){input, NULL}, NULL, NULL, error);
}

static void add_statistics(ht_context *context, const char *path, json_t *report, GError **error)
{
    g_autoptr(ht_script) empty = ht_script_parse("", NULL);
    ht_recipe *recipe = ht_script_check(empty, context->registry, &context->log, NULL);
    ht_job job = {.engine = context->engine, .recipe = recipe, .input = path};
    json_auto_t *statistics = ht_job_statistics(&job, error);
    ht_recipe_free(recipe);

    json_t *images = json_object_get(report, "images");
    for (size_t i = 0; i < json_array_size(statistics); i++)
        json_object_set(json_array_get(images, i), "statistics", json_array_get(statistics, i));
}

char *ht_report_file(ht_context *context, const char *path, bool statistics, ht_error **error)
{
    GError *cause = NULL;
    const ht_source_options as_stored = {0};
    const ht_format *format = ht_format_to_read(path);
    g_autoptr(ht_reader) reader =
        ht_formats_open(&(ht_location){.format = format, .path = path}, &as_stored, NULL, &cause);
    json_t *report = reader ? reader->format->report(reader) : NULL;
    if (report && statistics)
        add_statistics(context, path, report, &cause);
    return export_report(report, cause, error);
}

char *ht_report_filters(ht_context *context, const char *name, ht_error **error)
{
    GError *cause = NULL;
    json_t *report = ht_registry_report(context->registry, name, &cause);
    return export_report(report, cause, error);
}

char *ht_report_devices(ht_context *context, ht_error **error)
{
    GError *cause = NULL;
    json_t *report = ht_devices_report(context->device, &cause);
    return export_report(report, cause, error);
}

char *ht_report_test(ht_context *context, const char *plugin, const char *keys, ht_error **error)
{
    GError *cause = NULL;
    json_t *report = ht_tester_report(context->registry, context->engine, plugin, keys, &cause);
    return export_report(report, cause, error);
}

char *ht_report_tune(ht_context *context, ht_error **error)
{
    GError *cause = NULL;
    json_t *report = ht_tune(context->registry, context->device, &context->log, &cause);
    return export_report(report, cause, error);
}
