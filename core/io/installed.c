/* An installed copy may be moved, so its folders are found relative to the file that holds this
 * code. The paths that were configured are the fallback. */
#include "io/installed.h"

#include <dlfcn.h>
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

const void *ht_module_table_of(const char *name, GError **error)
{
    g_autofree char *plugins = ht_installed_folder(HT_PLUGIN_DIR);
    g_autofree char *path = g_strdup_printf("%s/modules/%s.so", plugins, name);
    if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        ht_fail(error, HT_REFUSED, "this halotile was built or installed without its %s module",
                name);
        return NULL;
    }
    /* Libraries with threads and exit handlers of their own are not safe to unload. */
    void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    const void *table = module ? dlsym(module, "ht_module_table") : NULL;
    if (!table)
        ht_fail(error, HT_REFUSED, "the %s module does not load: %s", name, dlerror());
    return table;
}
