/* The folder is listed only when a name has failed, and then once, reading the head of each file.
 */
#include "formats/tiff/set/search.h"

#include <string.h>

#include "io/url.h"

void ht_ome_search_clear(ht_ome_search *search)
{
    g_clear_pointer(&search->by_uuid, g_hash_table_unref);
}

static char *beside(const char *path, const char *name)
{
    const char *slash = strrchr(path, '/');
    return g_strdup_printf("%.*s%s", slash ? (int)(slash + 1 - path) : 0, path, name);
}

char *ht_ome_search_name(const ht_ome_search *search, const char *name)
{
    /* A line break would split a message, and Windows writes its own separator. */
    g_autofree char *plain = g_strdelimit(g_strdelimit(g_strdup(name), "\\", '/'), "\r\n", ' ');
    bool is_url = strstr(plain, "://") || ht_path_is_url(plain);
    bool is_absolute =
        *plain == '/' || (g_ascii_isalpha(*plain) && g_str_has_prefix(plain + 1, ":/"));
    if (is_absolute && !is_url && g_file_test(plain, G_FILE_TEST_IS_REGULAR))
        return g_steal_pointer(&plain);
    g_autofree char *path = beside(search->from, plain);
    if (!is_url && !is_absolute && !ht_path_is_url(path))
        return g_steal_pointer(&path);
    plain[strcspn(plain, "?")] = '\0';
    const char *slash = strrchr(plain, '/');
    return beside(search->from, slash ? slash + 1 : plain);
}

static void index_folder(ht_ome_search *search)
{
    search->by_uuid = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autofree char *folder = g_path_get_dirname(search->from);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = beside(search->from, name);
        if (*name == '.' || (search->xml_only && !ht_ome_is_companion(path)) ||
            !g_file_test(path, G_FILE_TEST_IS_REGULAR))
            continue;
        ht_ome_head head = ht_ome_read_head(path);
        bool repeated = g_hash_table_contains(search->by_uuid, head.uuid);
        if (*head.uuid)
            g_hash_table_insert(search->by_uuid, g_strdup(head.uuid),
                                repeated ? NULL : g_steal_pointer(&path));
    }
}

const char *ht_ome_search_uuid(ht_ome_search *search, const char *uuid)
{
    if (!*uuid)
        return NULL;
    if (!search->by_uuid)
        index_folder(search);
    return g_hash_table_lookup(search->by_uuid, uuid);
}
