/* Expands a pattern in one scan from left to right, where "{{" stands for a brace. What a field
 * gives is escaped for the kind of text that it goes into: a path, a URL or a glob. */
#include "pipeline/pattern.h"

#include <string.h>

#include "io/url.h"
#include "pipeline/input_name.h"
#include "pipeline/wildcard.h"
#include "text/words.h"

#define DIR_FIELD "{dir}"

typedef void text_adder(GString *to, const char *text);

static void add_to_path(GString *to, const char *text)
{
    g_string_append(to, text);
}

static void add_to_url(GString *to, const char *text)
{
    g_string_append_uri_escaped(to, text, G_URI_RESERVED_CHARS_ALLOWED_IN_PATH, FALSE);
}

static char *expand_field(const char *field, const char *main_input, GError **error)
{
    g_autofree char *input = ht_input_plain_path(main_input);
    g_auto(GStrv) parts = g_strsplit(field, "/", -1);
    guint count = g_strv_length(parts);
    if (count == 1 && g_ascii_strcasecmp(parts[0], "dir") == 0) {
        /* The folder of /vsizip/a.zip/b.tif is the archive, but NETCDF:"a.nc":v has none of its
         * own. */
        g_autofree char *bare = ht_input_trim(main_input);
        return g_path_get_dirname(strchr(bare, ':') ? input : bare);
    }
    if ((count == 1 || (count == 3 && *parts[1])) && g_ascii_strcasecmp(parts[0], "stem") == 0) {
        g_autofree char *name = g_path_get_basename(input);
        GString *stem = g_string_new_len(name, ht_path_extension(name) - name);
        if (count == 3)
            g_string_replace(stem, parts[1], parts[2], 0);
        return g_string_free(stem, FALSE);
    }
    g_autofree char *shown = ht_text_excerpt(field);
    ht_fail(error, HT_REFUSED, "unknown field {%s}; use {dir}, {stem} or {stem/OLD/NEW}", shown);
    return NULL;
}

/* Sets *has_wildcard if the pattern has one outside its fields. */
static char *scan(const char *pattern, const char *main_input, text_adder *add, bool *has_wildcard,
                  GError **error)
{
    g_autoptr(GString) path = g_string_new(NULL);
    for (const char *at = pattern; *at; at++) {
        if (*at != '{' || at[1] == '{') {
            *has_wildcard |= strchr("*?[", *at) != NULL;
            if (*at == '\\')
                add(path, "\\");
            else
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
        g_autofree char *text = expand_field(field, main_input, error);
        if (!text)
            return NULL;
        add(path, text);
        at = end;
    }
    return g_strdup(path->str);
}

static bool starts_in_folder_of_input(const char *pattern)
{
    return g_ascii_strncasecmp(pattern, DIR_FIELD, strlen(DIR_FIELD)) == 0;
}

char *ht_pattern_expand(const char *pattern, const char *main_input, GError **error)
{
    bool has_wildcard = false;
    if (!starts_in_folder_of_input(pattern) || !ht_path_is_url(main_input)) {
        bool is_web =
            g_ascii_strncasecmp(pattern, "http", strlen("http")) == 0 && ht_path_is_url(pattern);
        return scan(pattern, main_input, is_web ? add_to_url : add_to_path, &has_wildcard, error);
    }
    /* The query of the input's URL must come after the rest of the pattern. */
    g_autofree char *folder = ht_path_folder(main_input);
    g_autofree char *rest =
        scan(pattern + strlen(DIR_FIELD), main_input, add_to_path, &has_wildcard, error);
    return rest ? ht_path_join(folder, rest) : NULL;
}

/* For a name such as NETCDF:"a.nc":rain, returns where the file's path starts. Otherwise NULL. */
static const char *quoted_path(const char *name)
{
    size_t driver = ht_identifier_length(name);
    bool is_quoted =
        driver && g_str_has_prefix(name + driver, ":\"") && strchr(name + driver + 2, '"');
    return is_quoted ? name + driver + 2 : NULL;
}

char *ht_pattern_glob(const char *pattern, const char *folder, const char *main_input)
{
    if (!strpbrk(pattern, "*?[") || strstr(pattern, "://") || g_str_has_prefix(pattern, "/vsi") ||
        quoted_path(pattern) || (starts_in_folder_of_input(pattern) && ht_path_is_url(main_input)))
        return NULL;
    bool has_wildcard = false;
    g_autofree char *glob = scan(pattern, main_input, ht_wildcard_add_text, &has_wildcard, NULL);
    if (!has_wildcard)
        return NULL;
    g_autoptr(GString) start = g_string_new(NULL);
    ht_wildcard_add_text(start, ht_pattern_is_relative(pattern) ? folder : ".");
    return ht_path_resolve(start->str, glob);
}

bool ht_pattern_is_relative(const char *pattern)
{
    const char *path = quoted_path(pattern) ? quoted_path(pattern) : pattern;
    return !g_path_is_absolute(path) && !g_str_has_prefix(path, "~/") && !ht_path_is_url(path) &&
           !starts_in_folder_of_input(path);
}

/* The slashes of {stem/OLD/NEW} do not count. */
static const char *file_name(const char *pattern)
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

char *ht_pattern_public(const char *pattern)
{
    g_autofree char *shown = ht_path_public(pattern);
    const char *path = quoted_path(shown) ? quoted_path(shown) : shown;
    if (ht_pattern_is_relative(pattern) || starts_in_folder_of_input(path))
        return g_steal_pointer(&shown);
    size_t length = path > shown ? strcspn(path, "\"") : strlen(path);
    g_autofree char *file = g_strndup(path, length), *bare = ht_input_trim(file);
    return g_strdup_printf("%.*s%s%s", (int)(path - shown), shown, file_name(bare), path + length);
}

char *ht_path_resolve(const char *folder, const char *name)
{
    const char *path = quoted_path(name) ? quoted_path(name) : name;
    g_autofree char *driver = g_strndup(name, (size_t)(path - name));
    g_autofree char *resolved = NULL;
    if (g_str_has_prefix(path, "~/"))
        resolved = g_build_filename(g_get_home_dir(), path + 1, NULL);
    else if (!g_path_is_absolute(path) && !ht_path_is_url(path) && !g_str_equal(folder, "."))
        resolved = g_build_filename(folder, path, NULL);
    return g_strconcat(driver, resolved ? resolved : path, NULL);
}
