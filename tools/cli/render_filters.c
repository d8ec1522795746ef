/* Prints the list of filters, and one filter's help and parameters. */
#include <stdbool.h>
#include <string.h>

#include "render.h"

static const char *text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static int widest_name(const json_t *objects)
{
    size_t widest = 0;
    for (size_t i = 0; i < json_array_size(objects); i++)
        widest = MAX(widest, strlen(text_of(json_array_get(objects, i), "name")));
    return (int)widest;
}

/* Appends `label` and the member, unless that is null or empty. */
static void render_member(GString *text, const char *label, json_t *object, const char *key)
{
    json_t *value = json_object_get(object, key);
    if (json_is_null(value) || (json_is_array(value) && json_array_size(value) == 0))
        return;
    g_string_append(text, label);
    render_value(text, key, value);
}

void render_filter_list(GString *text, json_t *report)
{
    json_t *filters = json_object_get(report, "filters");
    int width = widest_name(filters);
    for (size_t i = 0; i < json_array_size(filters); i++) {
        json_t *filter = json_array_get(filters, i);
        g_string_append_printf(text, "%-*s  %s\n", width, text_of(filter, "name"),
                               text_of(filter, "summary"));
    }
    g_string_append(text, json_array_size(filters)
                              ? "\n'halotile filters NAME' shows a filter's parameters.\n"
                              : "No filters were found; name their folder with --plugin-dir.\n");
}

static void render_parameter(GString *text, json_t *parameter, int width)
{
    g_string_append_printf(text, "  %-*s  %s", width, text_of(parameter, "name"),
                           text_of(parameter, "kind"));
    bool has_min = !json_is_null(json_object_get(parameter, "min"));
    bool has_max = !json_is_null(json_object_get(parameter, "max"));
    render_member(text, " of ", parameter, "choices");
    render_member(text, has_max ? ", " : ", at least ", parameter, "min");
    render_member(text, has_min ? " to " : ", at most ", parameter, "max");
    if (text_of(parameter, "unit"))
        g_string_append(text, ", or with a unit");
    render_member(text, "; default ", parameter, "default");
    if (!text_of(parameter, "default"))
        g_string_append(text, json_is_true(json_object_get(parameter, "required")) ? "; required"
                                                                                   : "; optional");
    if (json_array_size(json_object_get(parameter, "required_unless")))
        render_member(text, " without ", parameter, "required_unless");
    if (text_of(parameter, "help"))
        g_string_append_printf(text, "\n  %*s  %s", width, "", text_of(parameter, "help"));
    g_string_append_c(text, '\n');
}

static void render_defines(GString *text, const json_t *defines)
{
    for (size_t i = 0; i < json_array_size(defines); i++) {
        json_t *define = json_array_get(defines, i);
        g_string_append_printf(text, "%s  %s = %s", i ? "" : "defines:\n", text_of(define, "name"),
                               text_of(define, "value"));
        render_member(text, " on ", define, "vendor");
        render_member(text, text_of(define, "vendor") ? " " : " on any ", define, "kind");
        g_string_append_c(text, '\n');
    }
}

void render_filter_details(GString *text, json_t *report)
{
    json_t *filter = json_array_get(json_object_get(report, "filters"), 0);
    g_string_append_printf(text, "%s: %s\n", text_of(filter, "name"), text_of(filter, "summary"));
    if (text_of(filter, "help"))
        g_string_append_printf(text, "\n%s\n", text_of(filter, "help"));

    render_member(text, "\ninputs: ", filter, "inputs");
    if (!json_equal(json_object_get(filter, "min_inputs"), json_object_get(filter, "max_inputs"))) {
        render_member(text, " (", filter, "min_inputs");
        render_member(text, " to ", filter, "max_inputs");
        g_string_append_c(text, ')');
    }
    json_t *parameters = json_object_get(filter, "parameters");
    g_string_append(text, json_array_size(parameters) ? "\nparameters:\n" : "\nparameters: none\n");
    for (size_t i = 0; i < json_array_size(parameters); i++)
        render_parameter(text, json_array_get(parameters, i), widest_name(parameters));
    render_defines(text, json_object_get(filter, "defines"));
    render_member(text, "scratch bytes per pixel: ", filter, "scratch_bytes");
    render_member(text, "\nfrom: ", filter, "path");
    g_string_append_c(text, '\n');
}
