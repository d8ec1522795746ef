/* pip and conda install PoCL into an environment, where the OpenCL loader does not look. A copy of
 * halotile that lives in such an environment has the file share/halotile/driver-folders, which
 * names a folder of .icd files on each line, relative to itself. The loader reads only one folder,
 * so it is given a temporary one that lists its usual drivers and that PoCL too. */
#include <glib/gstdio.h>
#include <glob.h>
#include <string.h>

#include "device/internal.h"
#include "io/installed.h"

/* An empty list stands for a file that cannot be read. */
static char **lines_of(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL), *text = NULL;
    return g_strsplit(g_file_get_contents(path, &text, NULL, NULL) ? g_strstrip(text) : "", "\n",
                      -1);
}

/* The libraries that a folder's .icd files name. One that has no path may lie beside its file. */
static GPtrArray *libraries_in(const char *folder)
{
    GPtrArray *libraries = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_auto(GStrv) lines = g_str_has_suffix(name, ".icd") ? lines_of(folder, name) : NULL;
        if (!lines || !*lines)
            continue;
        g_autofree char *beside = g_build_filename(folder, *lines, NULL);
        g_ptr_array_add(libraries,
                        g_strdup(g_file_test(beside, G_FILE_TEST_EXISTS) ? beside : *lines));
    }
    return libraries;
}

static const char *find_pocl(const GPtrArray *libraries)
{
    for (guint i = 0; i < libraries->len; i++) {
        const char *library = libraries->pdata[i], *slash = strrchr(library, '/');
        if (strstr(slash ? slash : library, "pocl"))
            return library;
    }
    return NULL;
}

/* A copy that was installed outside any environment may be led to a folder such as /tmp/etc, where
 * anyone could have put a library. */
static bool have_one_owner(const char *a, const char *b)
{
    GStatBuf one, other;
    return g_lstat(a, &one) == 0 && g_stat(b, &other) == 0 && one.st_uid == other.st_uid;
}

static bool any_file_matches(const char *pattern)
{
    glob_t found;
    const bool any = glob(pattern, GLOB_BRACE | GLOB_NOSORT, NULL, &found) == 0;
    globfree(&found);
    return any;
}

/* The PoCL of a wheel, whose name has a hash in it, links each kernel with the system's tools, and
 * aborts the whole process if they are missing. */
static bool can_link(const char *library)
{
    return !strstr(library, "/libpocl-") ||
           (any_file_matches("/usr/bin/ld") && any_file_matches("/usr/lib{,64}/gcc/*/*/libgcc.a") &&
            any_file_matches("/usr/lib{,64,/*-linux-gnu}/libc.so"));
}

static char *find_spare_pocl(void)
{
    g_autofree char *data = ht_installed_folder(HT_DATA_DIR);
    g_auto(GStrv) folders = lines_of(data, "driver-folders");
    for (char **line = folders; *line; line++) {
        g_autofree char *folder = g_canonicalize_filename(*line, data);
        g_autoptr(GPtrArray) libraries = libraries_in(folder);
        const char *pocl = find_pocl(libraries);
        if (pocl && have_one_owner(folder, data) && can_link(pocl))
            return g_strdup(pocl);
    }
    return NULL;
}

bool ht_spare_drivers_are_sought(void)
{
    g_autofree char *data = ht_installed_folder(HT_DATA_DIR);
    g_auto(GStrv) folders = lines_of(data, "driver-folders");
    return *folders != NULL;
}

/* Two copies of PoCL and its compiler may not share a process, so the usual one wins. */
static bool add_spare_pocl(GPtrArray *libraries)
{
    char *spare = find_pocl(libraries) ? NULL : find_spare_pocl();
    if (spare)
        g_ptr_array_add(libraries, spare);
    return spare != NULL;
}

GPtrArray *ht_spare_drivers_libraries(const char *usual)
{
    GPtrArray *libraries = libraries_in(usual);
    add_spare_pocl(libraries);
    return libraries;
}

char *ht_spare_drivers_list(const char *usual)
{
    g_autoptr(GPtrArray) libraries = libraries_in(usual);
    char *folder = add_spare_pocl(libraries) ? g_dir_make_tmp("halotile-XXXXXX", NULL) : NULL;
    if (!folder)
        return NULL;
    for (guint i = 0; i < libraries->len; i++) {
        g_autofree char *path = g_strdup_printf("%s/%u.icd", folder, i);
        g_autofree char *line = g_strconcat(libraries->pdata[i], "\n", NULL);
        g_file_set_contents_full(path, line, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
    }
    return folder;
}

void ht_spare_drivers_unlist(char *folder)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_unlink(path);
    }
    g_rmdir(folder);
    g_free(folder);
}
