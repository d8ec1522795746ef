/* A file that exists is identified by its device and inode. Anything else is identified by its name
 * and the identity of its folder. */
#include "io/identity.h"

#include <inttypes.h>

#include "io/replace.h"
#include "io/url.h"

/* NOLINTBEGIN(misc-no-recursion): no deeper than the path */
static char *name_identity(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path), *name = g_path_get_basename(path);
    g_autofree char *above = g_str_equal(folder, path) ? NULL : ht_file_identity(folder);
    return g_strconcat(above ? above : "", "/", name, NULL);
}

char *ht_file_identity(const char *path)
{
    /* The query stays, since some servers name a file by it. No identity is shown or stored. */
    if (ht_path_is_url(path))
        return ht_path_for_gdal(path);
    struct stat status;
    if (stat(path, &status) != 0)
        return name_identity(path);
    return g_strdup_printf("%" PRIx64 ":%" PRIx64, (uint64_t)status.st_dev,
                           (uint64_t)status.st_ino);
}
/* NOLINTEND(misc-no-recursion) */

char *ht_output_identity(const char *path)
{
    g_autofree char *target = ht_path_follow(path);
    return name_identity(target);
}
