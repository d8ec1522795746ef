/* Paths are compared after links have been resolved, and an existing file is judged by its first
 * bytes. */
#include "records.h"

#include <stdio.h>
#include <stdlib.h>

#include "list_file.h"

enum { HEAD_BYTES = 128 };

/* Returns one spelling for all paths that lead to one place, whether or not it exists yet. */
static char *resolve(const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    g_autofree char *folder = g_path_get_dirname(path), *name = g_path_get_basename(path);
    if (real || g_str_equal(folder, path))
        return g_strdup(real ? real : path);
    if (g_str_has_suffix(path, "/"))
        return resolve(folder);
    g_autofree char *above = resolve(folder), *joined = g_build_filename(above, name, NULL);
    return g_canonicalize_filename(joined, NULL);
}

static bool is_at(const char *place, const char *path)
{
    g_autofree char *other = path ? resolve(path) : NULL;
    return g_strcmp0(place, other) == 0;
}

/* The first bytes of a file, with a 0 after them. NULL unless it is a regular one that opens. */
static GString *read_head(const char *path)
{
    char head[HEAD_BYTES];
    FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "rbe") : NULL;
    if (!file)
        return NULL;
    size_t length = fread(head, 1, sizeof head, file);
    (void)fclose(file);
    return g_string_new_len(head, (gssize)length);
}

/* This finds an input however it is reached: through a folder, a list or a pipeline. */
static bool is_tiff(const char *path)
{
    g_autoptr(GString) head = read_head(path);
    return head && starts_as_tiff(head->str, head->len);
}

/* A report may replace an earlier one, or an empty file such as mktemp makes. The library does the
 * same for a trace. */
static bool report_may_replace(const char *path)
{
    g_autoptr(GString) head = read_head(path);
    if (!head)
        return !g_file_test(path, G_FILE_TEST_EXISTS);
    return !head->len ||
           g_pattern_match_simple("{\"version\": \"*\", \"seconds\": *, \"stopped\": *", head->str);
}

/* Returns why `path` must not be written, or NULL if it may be. */
static const char *objection(const arguments *given, const char *path, const char *other_record)
{
    if (!g_str_has_suffix(path, ".json"))
        return "it has another ending";
    g_autofree char *place = resolve(path);
    if (is_at(place, given->output))
        return "it is the output";
    if (is_at(place, other_record))
        return "it is the trace too";
    bool is_read = is_at(place, given->files_from);
    for (char **operand = given->operands; *operand && !is_read; operand++)
        is_read = is_at(place, *operand);
    if (is_read)
        return "the command reads it";
    if (is_tiff(path))
        return "it is a TIFF";
    return path == given->report && !report_may_replace(path)
               ? "it exists, and is no earlier report"
               : NULL;
}

static bool check(const arguments *given, const char *option, const char *path,
                  const char *other_record, GError **error)
{
    const char *cause = path ? objection(given, path, other_record) : NULL;
    if (cause)
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                    "%s %s: %s; give a name of its own that ends in .json", option, path, cause);
    return !cause;
}

bool records_check(const arguments *given, GError **error)
{
    return check(given, "--report", given->report, given->trace, error) &&
           check(given, "--trace", given->trace, NULL, error);
}

static bool lies_in(const char *path, const char *folder)
{
    if (!path)
        return false;
    g_autofree char *place = resolve(path), *top = resolve(folder);
    g_autofree char *start = g_strconcat(top, "/", NULL);
    return g_str_has_prefix(place, start);
}

bool records_lie_in_output(const arguments *given)
{
    return lies_in(given->report, given->output) || lies_in(given->trace, given->output);
}
