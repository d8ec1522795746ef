/* Files are compared by their inodes, so that links and other spellings of a path count too. */
#include "job/overwrite.h"

#include <sys/stat.h>
#include <unistd.h>

#include "io/identity.h"
#include "io/replace.h"

bool ht_files_refuse_input(const char *path, GError **error)
{
    return ht_fail(error, HT_REFUSED,
                   "%s is an input, and an input is never overwritten; choose another output",
                   path);
}

GPtrArray *ht_files_displaced(const char *output)
{
    GPtrArray *paths =
        access(output, F_OK) == 0 ? ht_side_files(output) : g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_insert(paths, 0, g_strdup(output));
    return paths;
}

static bool is_among(const char *path, const GPtrArray *others)
{
    struct stat one, other;
    if (stat(path, &one) != 0)
        return false;
    for (guint i = 0; i < others->len; i++)
        if (stat(others->pdata[i], &other) == 0 && ht_same_file(&one, &other))
            return true;
    return false;
}

bool ht_files_check_spared(const char *output, const GPtrArray *reads, GError **error)
{
    g_autoptr(GPtrArray) displaced = ht_files_displaced(output);
    for (guint i = 0; i < displaced->len; i++)
        if (is_among(displaced->pdata[i], reads))
            return ht_files_refuse_input(displaced->pdata[i], error);
    return true;
}
