/* GDAL fetches the bytes of its remote files by itself, but gives them no version, and its errors
 * often lack either the file or the cause. So the same servers are asked through io/remote.h. */
#include <string.h>

#include "formats/gdal/internal.h"
#include "io/url.h"

/* Returns the URL of the file, or of the zip that it lies in, or NULL for a local path. */
static char *url_of(const char *path)
{
    const char *url = g_str_has_prefix(path, "/vsizip/") ? path + strlen("/vsizip/") : path;
    if (!ht_path_is_url(url))
        return NULL;
    const char *zip = strcasestr(url, ".zip/");
    return zip ? g_strndup(url, zip + strlen(".zip") - url) : g_strdup(url);
}

ht_remote *ht_gdal_open_remote(const char *path)
{
    g_autofree char *url = url_of(path);
    return url ? ht_remote_open(url, NULL, NULL) : NULL;
}

char *ht_gdal_stamp(const char *path)
{
    g_autofree char *url = url_of(path);
    return url ? ht_remote_stamp(url) : NULL;
}

/* In a message, GDAL shortens a long name to what follows its last slash. Of a signed URL that is
 * the signature, with nothing left to show that it belongs to a URL. */
static void restore_short_names(GError *error, const GPtrArray *names)
{
    GString *text = g_string_new(error->message);
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i], *slash = strrchr(name, '/');
        if (!ht_path_is_url(name) || !strchr(name, '?') || !slash[1])
            continue;
        g_autofree char *shown = ht_path_name(name);
        g_string_replace(text, slash + 1, shown, 0);
    }
    g_free(error->message);
    error->message = g_string_free(text, FALSE);
}

static bool blame_itself(const char *url, GError **error)
{
    GError *cause = NULL;
    g_autoptr(ht_remote) remote = ht_remote_open(url, NULL, &cause);
    if (remote && ht_remote_recheck(remote, &cause))
        return false;
    g_clear_error(error);
    g_propagate_error(error, cause);
    return true;
}

bool ht_gdal_fail_with_servers(const char *path, GError **error)
{
    const ht_gdal_table *gdal = ht_gdal_module("", NULL);
    g_autofree char *url = url_of(path);
    if (!gdal || !error || (*error)->code != HT_FAILED || (url && blame_itself(url, error)))
        return ht_fail_within(error, "%s", path);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(names, ht_gdal_name(path));
    gdal->list_files(names->pdata[0], names);
    restore_short_names(*error, names);
    ht_remote_blame((const char *const *)names->pdata + 1, names->len - 1, error);
    return ht_fail_within(error, "%s", path);
}
