/* Prints a plan as a Graphviz graph. Nodes are named by number, so a user's text appears only in
 * labels. */
#include <stdbool.h>

#include "render.h"

enum { LONGEST_LINE = 60 }; /* in characters */

static const char *text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static long long number_of(const json_t *object, const char *key, size_t index)
{
    const json_t *value = json_object_get(object, key);
    return json_integer_value(json_is_array(value) ? json_array_get(value, index) : value);
}

/* One line of a quoted label, in which Graphviz would act on backslashes and entities. */
G_GNUC_PRINTF(2, 3)
static void add_line(GString *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const char *at = line;
    for (int count = 0; *at && count < LONGEST_LINE; count++, at = g_utf8_next_char(at)) {
        if (*at == '"' || *at == '\\')
            g_string_append_c(text, '\\');
        g_string_append_unichar(text, g_ascii_iscntrl(*at) ? ' ' : g_utf8_get_char(at));
        g_string_append(text, *at == '&' ? "amp;" : "");
    }
    g_string_append(text, *at ? "...\\n" : "\\n");
}

static bool has_name(const json_t *names, const char *name)
{
    for (size_t i = 0; i < json_array_size(names); i++)
        if (g_str_equal(json_string_value(json_array_get(names, i)), name))
            return true;
    return false;
}

static size_t step_named(const json_t *steps, const char *name)
{
    size_t index = 0;
    while (!g_str_equal(text_of(json_array_get(steps, index), "name"), name))
        index++;
    return index;
}

static void add_step(GString *text, const json_t *step, size_t index, const json_t *sweeps)
{
    const char *name = text_of(step, "name"), *filter = text_of(step, "filter"), *key = NULL;
    g_string_append_printf(text, "  step%zu [%slabel=\"", index,
                           filter ? "" : "shape=cylinder, fillcolor=\"#dcebf7\", ");
    add_line(text, filter && !g_str_equal(filter, name) ? "%s (%s)" : "%s", name, filter);
    if (text_of(step, "file"))
        add_line(text, "%s", text_of(step, "file"));
    json_t *value = NULL;
    json_object_foreach(json_object_get(step, "keys"), key, value)
    {
        add_line(text, "%s = %s", key, json_string_value(value));
    }
    g_autoptr(GString) numbers = g_string_new("");
    for (size_t i = 0; i < json_array_size(sweeps) && json_array_size(sweeps) > 1; i++)
        if (has_name(json_object_get(json_array_get(sweeps, i), "steps"), name))
            g_string_append_printf(numbers, "%s%zu", numbers->len ? ", " : "", i + 1);
    if (numbers->len)
        add_line(text, "in sweep %s", numbers->str);
    g_string_append(text, "\"];\n");
}

static void add_edges(GString *text, const json_t *steps, size_t index)
{
    const json_t *step = json_array_get(steps, index), *inputs = json_object_get(step, "inputs");
    for (size_t i = 0; i < json_array_size(inputs); i++) {
        g_string_append_printf(text, "  step%zu -> step%zu",
                               step_named(steps, json_string_value(json_array_get(inputs, i))),
                               index);
        if (json_array_size(inputs) > 1)
            g_string_append_printf(text, " [label=\" %zu\"]", i + 1);
        g_string_append(text, ";\n");
    }
    for (size_t i = 0; i < json_array_size(json_object_get(step, "outputs")); i++)
        g_string_append_printf(text, "  step%zu -> output%lld;\n", index,
                               number_of(step, "outputs", i));
}

static void add_output(GString *text, const json_t *output, size_t index)
{
    g_string_append_printf(text, "  output%zu [shape=cylinder, fillcolor=\"#e0f0d8\", label=\"",
                           index);
    add_line(text, "%s", text_of(output, "name"));
    add_line(text, "%lld x %lld, %lld-band %s", number_of(output, "size", 0),
             number_of(output, "size", 1), number_of(output, "bands", 0), text_of(output, "type"));
    g_string_append(text, "\"];\n");
}

static void add_table(GString *text, const json_t *steps, const json_t *table, size_t index)
{
    g_string_append_printf(text, "  table%zu [shape=cylinder, fillcolor=\"#e0f0d8\", label=\"",
                           index);
    add_line(text, "%s", text_of(table, "name"));
    add_line(text, "%zu columns", json_array_size(json_object_get(table, "columns")));
    g_string_append(text, "\"];\n");
    const json_t *inputs = json_object_get(table, "inputs");
    for (size_t i = 0; i < json_array_size(inputs); i++)
        g_string_append_printf(text, "  step%zu -> table%zu;\n",
                               step_named(steps, json_string_value(json_array_get(inputs, i))),
                               index);
}

static void add_sweep(GString *text, const json_t *sweep, size_t index)
{
    g_string_append_printf(text, "  sweep%zu [shape=note, fillcolor=\"#fdf3d0\", label=\"", index);
    add_line(text, "sweep %zu: %s", index + 1, text_of(sweep, "makes"));
    if (number_of(sweep, "times", 0) > 1)
        add_line(text, "runs %lld times", number_of(sweep, "times", 0));
    add_line(text, "tiles: %lld of %lld x %lld", number_of(sweep, "tiles", 0),
             number_of(sweep, "tile", 0), number_of(sweep, "tile", 1));
    const json_t *reads = json_object_get(sweep, "reads");
    for (size_t i = 0; i < json_array_size(reads); i++) {
        const json_t *read = json_array_get(reads, i);
        add_line(text, "reads %s, halo %lld x %lld", text_of(read, "step"),
                 number_of(read, "halo", 0), number_of(read, "halo", 1));
    }
    add_line(text, "kernels: %zu", json_array_size(json_object_get(sweep, "kernels")));
    g_string_append(text, "\"];\n");
    if (index > 0)
        g_string_append_printf(text, "  sweep%zu -> sweep%zu [style=dashed];\n", index - 1, index);
}

void render_dot(GString *text, json_t *report)
{
    const json_t *steps = json_object_get(report, "steps");
    const json_t *outputs = json_object_get(report, "outputs");
    const json_t *first = json_array_get(json_object_get(report, "images"), 0);
    const json_t *sweeps = json_object_get(first, "sweeps");
    g_string_append(text, "digraph plan {\n"
                          "  node [shape=box, style=filled, fillcolor=white, fontname=sans];\n"
                          "  edge [fontname=sans];\n");
    for (size_t i = 0; i < json_array_size(steps); i++)
        add_step(text, json_array_get(steps, i), i, sweeps);
    for (size_t i = 0; i < json_array_size(outputs); i++)
        add_output(text, json_array_get(outputs, i), i);
    for (size_t i = 0; i < json_array_size(steps); i++)
        add_edges(text, steps, i);
    const json_t *tables = json_object_get(report, "tables");
    for (size_t i = 0; i < json_array_size(tables); i++)
        add_table(text, steps, json_array_get(tables, i), i);
    for (size_t i = 0; i < json_array_size(sweeps); i++)
        add_sweep(text, json_array_get(sweeps, i), i);
    g_string_append(text, "}\n");
}
