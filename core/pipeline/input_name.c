/* The formats' hooks answer most of these questions. This file supplies the answer for a plain
 * file, whose format has no hook. */
#include "pipeline/input_name.h"

#include <string.h>

#include "base/hash.h"
#include "formats/formats.h"
#include "io/identity.h"
#include "io/path.h"
#include "io/url.h"

const ht_format *ht_input_claimant(const char *name)
{
    const ht_format *format = ht_format_to_read(name);
    return format->claims && format->claims(name) ? format : NULL;
}

bool ht_input_is_plain_folder(const char *name)
{
    return g_file_test(name, G_FILE_TEST_IS_DIR) && !ht_input_claimant(name);
}

char *ht_input_trim(const char *name)
{
    size_t length = strlen(name);
    while (length > 1 && name[length - 1] == '/')
        length--;
    return g_strndup(name, length);
}

/* ---- Plain paths ---- */

/* The result is made canonical, so that no ".." in a URL can lead an output out of its folder. */
static char *plain_url(const char *url)
{
    g_autofree char *shown = ht_path_public(url);
    const char *scheme = strstr(shown, "://");
    bool has_escapes = strcasestr(shown, "http://") || strcasestr(shown, "https://");
    const char *rest = scheme ? scheme + strlen("://") : shown;
    g_autofree char *decoded = has_escapes ? g_uri_unescape_string(rest, NULL) : NULL;
    g_autofree char *rooted = g_build_filename("/", decoded ? decoded : rest, NULL);
    return g_canonicalize_filename(rooted, NULL);
}

/* `file` holds the input, and `part` is what follows it in the input's name. */
static char *plain_part(const char *file, const char *part)
{
    int stem = (int)(ht_path_extension(file) - file);
    part += strspn(part, "\"}");
    if (*part == '/') {
        g_autofree char *member = g_canonicalize_filename(part, NULL);
        return g_strdup_printf("%.*s%s", stem, file, member);
    }
    g_autofree char *variable = g_strdelimit(g_strdup(part + strspn(part, ":/")), ":/\"", '_');
    g_autofree char *bare = g_strdup_printf("%.*s%s%s", stem, file, *variable ? "_" : "", variable);
    return ht_formats_output_name(bare);
}

char *ht_input_plain_path(const char *name)
{
    if (ht_path_is_url(name) || (strstr(name, "://") && ht_input_claimant(name) && *name == '/'))
        return plain_url(name);
    if (g_file_test(name, G_FILE_TEST_EXISTS) || !ht_input_claimant(name))
        return ht_input_trim(name);
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    ht_formats_companions(name, files);
    const char *inner = files->len ? strstr(name, files->pdata[0]) : NULL;
    if (inner)
        return plain_part(files->pdata[0], inner + strlen(files->pdata[0]));
    return g_strdelimit(ht_path_public(name), ":\"", '_');
}

/* ---- Versions and companions ---- */

void ht_input_digest(GChecksum *sum, const char *name)
{
    const ht_format *format = ht_format_to_read(name);
    g_autofree char *last = ht_path_name(name), *stamp = format->stamp ? format->stamp(name) : NULL;
    struct stat status;
    ht_digest_text(sum, last);
    if (stamp)
        ht_digest_text(sum, stamp);
    else if (stat(name, &status) == 0)
        HT_DIGEST(sum, (double)status.st_size, (double)status.st_mtim.tv_sec,
                  (double)status.st_mtim.tv_nsec);
}

static void free_paths(void *paths)
{
    if (paths)
        g_ptr_array_unref(paths);
}

/* `parts` holds the identities of the files that belong to some input. Only an input of a kind that
 * a folder search takes can own others. The sheets of a VRT, say, are still images by themselves.
 */
static GPtrArray *find_companions(const char *name, GHashTable *parts)
{
    g_autofree char *own = g_hash_table_size(parts) ? ht_file_identity(name) : NULL;
    if (own && g_hash_table_contains(parts, own))
        return NULL;
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    if (!ht_path_is_url(name))
        ht_formats_companions(name, paths);
    if (!paths->len || !ht_formats_is_input_name(name))
        return paths;
    for (guint i = 0; i < paths->len; i++)
        g_hash_table_add(parts, ht_file_identity(paths->pdata[i]));
    g_autofree char *itself = ht_file_identity(name);
    g_hash_table_remove(parts, itself);
    return paths;
}

GPtrArray *ht_input_companions(const char *const *names, guint count)
{
    GPtrArray *each = g_ptr_array_new_with_free_func(free_paths);
    g_autoptr(GHashTable) parts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_ptr_array_set_size(each, (int)count);
    /* A set's file of metadata goes first, so that it stands for the set and names the output. */
    for (int pass = 0; pass < 2; pass++)
        for (guint i = 0; i < count; i++)
            if (ht_input_is_metadata(names[i]) == (pass == 0))
                each->pdata[i] = find_companions(names[i], parts);
    for (guint i = 0; i < count && g_hash_table_size(parts); i++) {
        g_autofree char *own = ht_file_identity(names[i]);
        if (g_hash_table_contains(parts, own))
            g_clear_pointer(&each->pdata[i], free_paths);
    }
    return each;
}

bool ht_input_is_metadata(const char *name)
{
    const char *ending = ht_path_extension(name);
    return g_ascii_strcasecmp(ending, ".ome") == 0 || g_ascii_strcasecmp(ending, ".ome.xml") == 0;
}
