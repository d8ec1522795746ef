/* The search order is the caller's folders, the environment's, the user's, and the installed ones.
 */
#include "registry/places.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "io/installed.h"

static bool add_folder(GPtrArray *folders, const char *folder)
{
    g_autofree char *real = realpath(folder, NULL);
    if (real && !g_ptr_array_find_with_equal_func(folders, real, g_str_equal, NULL))
        g_ptr_array_add(folders, g_strdup(real));
    return real != NULL;
}

GPtrArray *ht_plugin_folders(const char *const *first, const ht_log *log)
{
    GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);
    for (; first && *first; first++)
        if (!add_folder(folders, *first))
            ht_say(log, HT_WARNING, "cannot search %s for plugins: %s", *first, g_strerror(errno));

    /* Unlike in PATH, an empty entry is not the working directory: realpath refuses it. */
    const char *variable = g_getenv("HALOTILE_PLUGIN_PATH");
    g_auto(GStrv) listed = g_strsplit(variable ? variable : "", ":", -1);
    for (char **folder = listed; *folder; folder++)
        add_folder(folders, *folder);

    g_autofree char *own = g_build_filename(g_get_user_data_dir(), "halotile", "plugins", NULL);
    if (g_path_is_absolute(own))
        add_folder(folders, own);
    g_autofree char *installed = ht_installed_folder(HT_PLUGIN_DIR);
    /* Other packages' plugins have a folder of their own, so that no release replaces or hides
     * them. */
    g_autofree char *site = g_build_filename(installed, "site", NULL);
    add_folder(folders, site);
    add_folder(folders, installed);
    return folders;
}

static int compare_names(const void *one, const void *other)
{
    return strcmp(*(char *const *)one, *(char *const *)other);
}

GPtrArray *ht_folder_names(const char *folder, GError **error)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, error);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        if (*name != '.')
            g_ptr_array_add(names, g_strdup(name));
    g_ptr_array_sort(names, compare_names);
    return names;
}
