/* Prints any JSON report without knowing its keys, so a key that the library adds shows up by
 * itself. Only the plugin tester's report has a layout of its own here. */
/* NOLINTBEGIN(misc-no-recursion): reports are a few levels deep */
#include "render.h"

#include <stdbool.h>
#include <string.h>

enum { INDENT = 2, LONGEST_INLINE = 16, WIDEST_TABLE = 160, MEBIBYTE = 1 << 20 };

static void render_members(GString *text, json_t *object, int indent);

static bool is_scalar(const json_t *value)
{
    return !json_is_object(value) && !json_is_array(value) &&
           !(json_is_string(value) && strchr(json_string_value(value), '\n'));
}

static bool fits_line(const json_t *value)
{
    if (!json_is_array(value))
        return is_scalar(value) || (json_is_object(value) && json_object_size(value) == 0);
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!is_scalar(json_array_get(value, i)) || i == LONGEST_INLINE)
            return false;
    return true;
}

/* Text from a file must not steer the terminal. */
static void render_string(GString *text, const char *string)
{
    for (; *string; string++)
        g_string_append_c(text, g_ascii_iscntrl(*string) ? ' ' : *string);
}

void render_value(GString *text, const char *key, json_t *value)
{
    if (json_is_string(value)) {
        render_string(text, json_string_value(value));
    } else if (json_is_integer(value)) {
        json_int_t number = json_integer_value(value);
        g_string_append_printf(text, "%" JSON_INTEGER_FORMAT, number);
        if (g_str_has_suffix(key, "bytes") && number >= MEBIBYTE / 10)
            g_string_append_printf(text, " (%.1f MiB)", (double)number / MEBIBYTE);
    } else if (json_is_real(value)) {
        g_string_append_printf(text, "%.12g", json_real_value(value));
    } else if (json_is_boolean(value)) {
        g_string_append(text, json_is_true(value) ? "yes" : "no");
    } else if (json_array_size(value) == 0) {
        g_string_append(text, "none");
    }
    for (size_t i = 0; i < json_array_size(value); i++) {
        g_string_append(text, i ? ", " : "");
        render_value(text, key, json_array_get(value, i));
    }
}

static void render_key(GString *text, const char *key)
{
    /* A name in capitals, such as a macro's, is not prose. */
    g_autofree char *words = g_strdup(key);
    render_string(text, g_ascii_isupper(*key) ? words : g_strdelimit(words, "_", ' '));
}

/* The keys of an array of flat objects, in the order first seen. NULL for any other array. */
static json_t *table_columns(const json_t *rows)
{
    json_auto_t *columns = json_object();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i), *value = NULL;
        const char *key = NULL;
        if (json_object_size(row) == 0)
            return NULL;
        json_object_foreach(row, key, value)
        {
            if (!fits_line(value))
                return NULL;
        }
        json_object_update_missing(columns, row);
    }
    return json_incref(columns);
}

/* Pads every line to `start`, appends its cell, and returns where the column ends. */
static long add_column(GPtrArray *lines, long start, const char *key, const json_t *rows)
{
    long end = start;
    for (guint i = 0; i < lines->len; i++) {
        GString *line = lines->pdata[i];
        json_t *value = i ? json_object_get(json_array_get(rows, i - 1), key) : NULL;
        g_string_append_printf(line, "%*s", (int)(start - g_utf8_strlen(line->str, -1)), "");
        if (i == 0)
            render_key(line, key);
        else if (value)
            render_value(line, key, value);
        else
            g_string_append_c(line, '-');
        end = MAX(end, g_utf8_strlen(line->str, -1));
    }
    return end;
}

static void free_line(void *line)
{
    g_string_free(line, TRUE);
}

/* False if the rows do not make a table that can be read. */
static bool render_table(GString *text, const json_t *rows, int indent)
{
    json_auto_t *columns = table_columns(rows);
    if (!columns)
        return false;
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(free_line);
    for (size_t i = 0; i <= json_array_size(rows); i++)
        g_ptr_array_add(lines, g_string_new(NULL));
    long start = indent;
    for (void *at = json_object_iter(columns); at; at = json_object_iter_next(columns, at))
        start = add_column(lines, start, json_object_iter_key(at), rows) + INDENT;
    if (start > WIDEST_TABLE)
        return false;
    for (guint i = 0; i < lines->len; i++)
        g_string_append_printf(text, "%s\n", ((GString *)lines->pdata[i])->str);
    return true;
}

static void render_lines(GString *text, const char *string, int indent)
{
    g_auto(GStrv) lines = g_strsplit(string, "\n", -1);
    for (char **line = lines; *line && (**line || line[1]); line++) {
        g_string_append_printf(text, "%*s", **line ? indent : 0, "");
        render_string(text, *line);
        g_string_append_c(text, '\n');
    }
}

/* A value on lines of its own. */
static void render_block(GString *text, const char *key, json_t *value, int indent)
{
    if (fits_line(value)) {
        g_string_append_printf(text, "%*s", indent, "");
        render_value(text, key, value);
        g_string_append_c(text, '\n');
    } else if (json_is_string(value)) {
        render_lines(text, json_string_value(value), indent);
    } else if (json_is_object(value)) {
        render_members(text, value, indent);
    } else if (!render_table(text, value, indent)) {
        for (size_t i = 0; i < json_array_size(value); i++) {
            size_t dash = text->len + (size_t)indent;
            render_block(text, key, json_array_get(value, i), indent + INDENT);
            if (dash < text->len && text->str[dash - (size_t)indent] == ' ')
                text->str[dash] = '-';
        }
    }
}

static void render_members(GString *text, json_t *object, int indent)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(object, key, value)
    {
        g_string_append_printf(text, "%*s", indent, "");
        render_key(text, key);
        g_string_append(text, fits_line(value) ? ": " : ":\n");
        render_block(text, key, value, fits_line(value) ? 0 : indent + INDENT);
    }
}

void render_report(GString *text, json_t *report)
{
    render_block(text, "", report, 0);
}

void render_plan(GString *text, json_t *report)
{
    const json_t *images = json_object_get(report, "images");
    for (size_t i = 0; i < json_array_size(images); i++) {
        const json_t *sweeps = json_object_get(json_array_get(images, i), "sweeps");
        for (size_t k = 0; k < json_array_size(sweeps); k++)
            if (json_integer_value(json_object_get(json_array_get(sweeps, k), "times")) == 1)
                json_object_del(json_array_get(sweeps, k), "times");
    }
    render_report(text, report);
}

static const char *member(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static void render_checks(GString *text, const json_t *checks)
{
    for (size_t i = 0; i < json_array_size(checks); i++) {
        const json_t *check = json_array_get(checks, i);
        const char *detail = member(check, "detail");
        bool is_long = strchr(detail, '\n');
        g_string_append_printf(text, "  %-15s %-*s", member(check, "check"), is_long ? 0 : 8,
                               member(check, "result"));
        g_string_append(text, is_long ? "\n" : "");
        render_lines(text, detail, is_long ? 2 * INDENT : 0);
    }
}

void render_test(GString *text, json_t *report)
{
    const json_t *filters = json_object_get(report, "filters");
    for (size_t i = 0; i < json_array_size(filters); i++) {
        const json_t *filter = json_array_get(filters, i);
        const json_t *speed = json_object_get(filter, "megapixels_per_second");
        const json_t *input = json_array_get(json_object_get(filter, "inputs"), 0);
        render_string(text, member(filter, "step"));
        g_string_append_printf(text, ", on %d-band %s\n",
                               (int)json_integer_value(json_object_get(input, "bands")),
                               member(input, "type"));
        render_checks(text, json_object_get(filter, "checks"));
        render_checks(text, json_object_get(filter, "rules"));
        if (json_is_real(speed))
            g_string_append_printf(text, "  %-15s %.1f million pixels a second\n", "speed",
                                   json_real_value(speed));
    }
    g_string_append_printf(text, "%s on %s\n",
                           json_is_true(json_object_get(report, "passed")) ? "Passed" : "FAILED",
                           member(report, "device"));
}
/* NOLINTEND(misc-no-recursion) */
