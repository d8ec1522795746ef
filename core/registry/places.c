/* An installed copy may be moved, so its folders are found relative to the file that holds this
 * code. The paths that were configured are the fallback. */
#include "registry/places.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

/* Returns the folder of the file that holds this code, and sets *before to the folder that the file
 * was installed to. The file is the library, or a program with its own copy of it. For a program,
 * dladdr gives only argv[0], so /proc/self/exe is used. */
static char *own_folder(const char **before)
{
    static const char inside = 0;
    Dl_info own, program;
    if (!dladdr(&inside, &own))
        return NULL;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    const void *headers = (const void *)getauxval(AT_PHDR);
    bool is_program = dladdr(headers, &program) && program.dli_fbase == own.dli_fbase;
    *before = is_program ? HT_BIN_DIR : HT_PLUGIN_DIR "/../..";
    g_autofree char *path = realpath(is_program ? "/proc/self/exe" : own.dli_fname, NULL);
    return path ? g_path_get_dirname(path) : NULL;
}

char *ht_installed_folder(const char *configured)
{
    const char *installed_to = NULL;
    g_autofree char *now = own_folder(&installed_to);
    if (!now)
        return g_strdup(configured);

    /* Climb from the old and the new folder together, until the old one holds the wanted one. */
    g_autofree char *before = g_canonicalize_filename(installed_to, "/");
    g_autofree char *wanted = g_canonicalize_filename(configured, "/");
    g_autoptr(GString) moved = g_string_new(now);
    while (!g_str_has_prefix(wanted, before) || wanted[strlen(before)] != '/') {
        char *slash = strrchr(before, '/');
        if (!slash)
            return g_strdup(configured);
        *slash = '\0';
        g_string_append(moved, "/..");
    }
    g_string_append(moved, wanted + strlen(before));
    return g_file_test(moved->str, G_FILE_TEST_IS_DIR) ? g_canonicalize_filename(moved->str, "/")
                                                       : g_strdup(configured);
}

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
