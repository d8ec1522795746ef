/* A file is replaced by renaming another over it, so that a fault leaves one or the other whole.
 * These functions make the outcome that of writing into it, as cp does. Only its other hard links
 * differ: they keep the old contents, as they do with GDAL. */
#include "io/replace.h"

#include <errno.h>
#include <linux/limits.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "io/sides.h"

enum { MOST_LINKS = 40 };

char *ht_path_follow(const char *path)
{
    char *place = g_strdup(path);
    for (int links = 0; links < MOST_LINKS; links++) {
        g_autofree char *target = g_file_read_link(place, NULL);
        if (!target)
            break;
        g_autofree char *folder = g_path_get_dirname(place);
        g_free(place);
        place =
            g_path_is_absolute(target) ? g_strdup(target) : g_build_filename(folder, target, NULL);
    }
    return place;
}

static void copy_attributes(int fd, const char *old)
{
    g_autofree char *names = g_malloc(XATTR_LIST_MAX), *value = g_malloc(XATTR_SIZE_MAX);
    ssize_t length = listxattr(old, names, XATTR_LIST_MAX);
    /* The folder's default list may grant what the old file did not. */
    (void)fremovexattr(fd, "system.posix_acl_access");
    for (ssize_t at = 0; at < length; at += (ssize_t)strlen(names + at) + 1) {
        ssize_t bytes = getxattr(old, names + at, value, XATTR_SIZE_MAX);
        /* halotile's own attributes describe the old contents. */
        if (bytes >= 0 && !g_str_has_prefix(names + at, "user.halotile."))
            (void)fsetxattr(fd, names + at, value, bytes, 0);
    }
}

void ht_file_inherit(int fd, const char *old)
{
    struct stat was;
    if (stat(old, &was) != 0)
        return;
    copy_attributes(fd, old);
    mode_t mode = was.st_mode & ACCESSPERMS;
    bool keeps_group = fchown(fd, was.st_uid, was.st_gid) == 0 || fchown(fd, -1, was.st_gid) == 0;
    /* Another group gets no more than everyone had. */
    (void)fchmod(fd, keeps_group ? mode : mode & (~S_IRWXG | (mode & S_IRWXO) << 3));
}

/* A side file may have its own, as the overviews of a mask are in NAME.msk.ovr. */
static void add_side_files(GPtrArray *found, const char *path)
{
    g_autoptr(GArray) sides = ht_sides_find(path, false);
    for (guint i = 0; i < sides->len; i++) {
        const ht_side *side = &g_array_index(sides, ht_side, i);
        if (!side->exclusive)
            continue;
        if (side->kind != HT_SIDE_WORLD)
            add_side_files(found, side->path);
        g_ptr_array_add(found, g_strdup(side->path));
    }
}

GPtrArray *ht_side_files(const char *path)
{
    GPtrArray *found = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *target = ht_path_follow(path);
    add_side_files(found, path);
    if (!g_str_equal(target, path))
        add_side_files(found, target);
    return found;
}

bool ht_side_files_remove(const char *path, GError **error)
{
    g_autoptr(GPtrArray) sides = ht_side_files(path);
    for (guint i = 0; i < sides->len; i++)
        if (unlink(sides->pdata[i]) != 0 && errno != ENOENT)
            return ht_fail(error, HT_FAILED,
                           "%s still shows the old image, and cannot be removed (%s); delete it",
                           (const char *)sides->pdata[i], g_strerror(errno));
    return true;
}
