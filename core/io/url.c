/* A URL is changed by taking its path out, changing that as text, and putting it back between the
 * scheme and the query. */
#include "io/url.h"

#include <glib.h>
#include <string.h>

#include "base/secrets.h"

#define WITH_OPTIONS "/vsicurl?"

static const struct {
    const char *scheme, *prefix;
    bool keeps_scheme;
} schemes[] = {{"http://", "/vsicurl/", true},
               {"https://", "/vsicurl/", true},
               {"s3://", "/vsis3/", false},
               {"gs://", "/vsigs/", false},
               {"az://", "/vsiaz/", false}};

static bool starts_with(const char *path, const char *scheme)
{
    return g_ascii_strncasecmp(path, scheme, strlen(scheme)) == 0;
}

bool ht_path_is_url(const char *path)
{
    static const char *const others[] = {WITH_OPTIONS, "/vsiadls/", "/vsioss/", "/vsiswift/"};
    for (size_t i = 0; i < G_N_ELEMENTS(schemes); i++)
        if (starts_with(path, schemes[i].scheme) || g_str_has_prefix(path, schemes[i].prefix))
            return true;
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        if (g_str_has_prefix(path, others[i]))
            return true;
    return false;
}

char *ht_path_for_gdal(const char *path)
{
    for (size_t i = 0; i < G_N_ELEMENTS(schemes); i++)
        if (starts_with(path, schemes[i].scheme))
            return g_strconcat(schemes[i].prefix, schemes[i].keeps_scheme ? schemes[i].scheme : "",
                               path + strlen(schemes[i].scheme), NULL);
    return g_strdup(path);
}

/* Whether the path has the syntax of the web, with escapes and a query. A bucket's keys have not.
 */
static bool is_web(const char *path)
{
    return starts_with(path, "http://") || starts_with(path, "https://") ||
           g_str_has_prefix(path, "/vsicurl/");
}

char *ht_path_public(const char *path)
{
    if (!is_web(path) && !g_str_has_prefix(path, WITH_OPTIONS))
        return ht_without_secrets(path);
    /* This query lasts to the end of the text, whatever would end one in a message. */
    g_autoptr(GString) word = g_string_new(path);
    char *query = strchr(word->str, '?');
    if (query) {
        g_strdelimit(query, " \t\r\n\"<>}\\", '_');
        g_string_append_c(word, '&');
    }
    return ht_without_secrets(word->str);
}

char *ht_path_name(const char *path)
{
    g_autofree char *shown = ht_path_public(path);
    return g_path_get_basename(shown);
}

/* Returns what takes the place of `path`. `text` is the caller's name or suffix. */
typedef char *path_change(const char *path, const char *text);

static char *change_web(const char *url, path_change *change, const char *text)
{
    size_t length = strcspn(url, "?#");
    g_autofree char *path = g_strndup(url, length);
    g_autofree char *escaped =
        g_uri_escape_string(text, G_URI_RESERVED_CHARS_ALLOWED_IN_PATH, FALSE);
    g_autofree char *changed = change(path, escaped);
    return g_strconcat(changed, url + length, NULL);
}

static char *change_url_option(const char *path, path_change *change, const char *text)
{
    g_auto(GStrv) options = g_strsplit(path + strlen(WITH_OPTIONS), "&", -1);
    for (char **option = options; *option; option++) {
        if (!g_str_has_prefix(*option, "url="))
            continue;
        g_autofree char *url = g_uri_unescape_string(*option + strlen("url="), NULL);
        g_autofree char *changed = change_web(url ? url : "", change, text);
        g_autofree char *escaped = g_uri_escape_string(changed, NULL, FALSE);
        g_free(*option);
        *option = g_strconcat("url=", escaped, NULL);
    }
    g_autofree char *joined = g_strjoinv("&", options);
    return g_strconcat(WITH_OPTIONS, joined, NULL);
}

static char *change_path(const char *path, path_change *change, const char *text)
{
    if (g_str_has_prefix(path, WITH_OPTIONS))
        return change_url_option(path, change, text);
    return is_web(path) ? change_web(path, change, text) : change(path, text);
}

static char *folder_of(const char *path, const char *unused G_GNUC_UNUSED)
{
    return g_path_get_dirname(path);
}

static char *in_folder(const char *folder, const char *name)
{
    return g_build_filename(folder, name, NULL);
}

static char *suffixed(const char *path, const char *suffix)
{
    return g_strconcat(path, suffix, NULL);
}

char *ht_path_folder(const char *path)
{
    return change_path(path, folder_of, "");
}

char *ht_path_join(const char *folder, const char *name)
{
    return change_path(folder, in_folder, name);
}

char *ht_path_with_suffix(const char *path, const char *suffix)
{
    return change_path(path, suffixed, suffix);
}
