/* Expands a pattern in one scan from left to right, where "{{" stands for a brace. Nothing here
 * touches the file system. */
#include "pipeline/pattern.h"

#include <string.h>

#include "text/words.h"

static bool expand_field(GString *path, const char *field, const char *input, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(field, "/", -1);
    guint count = g_strv_length(parts);
    if (count == 1 && g_ascii_strcasecmp(parts[0], "dir") == 0) {
        g_autofree char *folder = g_path_get_dirname(input);
        g_string_append(path, folder);
        return true;
    }
    if ((count == 1 || (count == 3 && *parts[1])) && g_ascii_strcasecmp(parts[0], "stem") == 0) {
        g_autofree char *name = g_path_get_basename(input);
        g_autoptr(GString) stem = g_string_new_len(name, ht_path_extension(name) - name);
        if (count == 3)
            g_string_replace(stem, parts[1], parts[2], 0);
        g_string_append(path, stem->str);
        return true;
    }
    g_autofree char *shown = ht_text_excerpt(field);
    return ht_fail(error, HT_REFUSED, "unknown field {%s}; use {dir}, {stem} or {stem/OLD/NEW}",
                   shown);
}

char *ht_pattern_expand(const char *pattern, const char *main_input, GError **error)
{
    g_autoptr(GString) path = g_string_new(NULL);
    for (const char *at = pattern; *at; at++) {
        if (*at != '{' || at[1] == '{') {
            g_string_append_c(path, *at);
            at += *at == '{';
            continue;
        }
        const char *end = strchr(at, '}');
        if (!end) {
            ht_fail(error, HT_REFUSED, "a '{' is never closed; write '{{' for the character");
            return NULL;
        }
        g_autofree char *field = g_strndup(at + 1, (size_t)(end - at - 1));
        if (!expand_field(path, field, main_input, error))
            return NULL;
        at = end;
    }
    return g_strdup(path->str);
}

bool ht_pattern_is_relative(const char *pattern)
{
    return !g_path_is_absolute(pattern) && !g_str_has_prefix(pattern, "~/") &&
           g_ascii_strncasecmp(pattern, "{dir}", strlen("{dir}")) != 0;
}

const char *ht_pattern_file_name(const char *pattern)
{
    const char *name = pattern;
    for (const char *at = pattern; *at; at++) {
        if (g_ascii_strncasecmp(at, "{stem/", strlen("{stem/")) == 0 && strchr(at, '}'))
            at = strchr(at, '}');
        else if (*at == '/')
            name = at + 1;
    }
    return name;
}

char *ht_path_resolve(const char *folder, const char *path)
{
    if (g_str_has_prefix(path, "~/"))
        return g_build_filename(g_get_home_dir(), path + 1, NULL);
    if (g_path_is_absolute(path) || g_str_equal(folder, "."))
        return g_strdup(path);
    return g_build_filename(folder, path, NULL);
}
