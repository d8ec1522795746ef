/* The store is built under a hidden name beside its place. Linux then renames it, or exchanges it
 * with the old store, in one step. Its files are flushed to disk if it replaces a store or `sync`
 * is set, and are otherwise marked as io/unflushed.h says. */
#include "formats/zarr/write/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "formats/zarr/store.h"
#include "io/bytes.h"
#include "io/replace.h"
#include "io/temp_file.h"
#include "io/unflushed.h"

struct ht_zarr_folder {
    char *path, *parent; /* where the name leads, if it is a link */
    char *hidden;        /* NULL once nothing is left under this name */
    bool overwrite, flushes;
};

static bool check_name(const char *path, bool overwrite, bool *exists, GError **error)
{
    struct stat old;
    *exists = lstat(path, &old) == 0;
    if (!*exists)
        return errno == ENOENT || ht_fail_with_errno(error);
    if (!ht_zarr_is_store(path))
        return ht_fail(error, HT_FAILED,
                       "it exists and is not a Zarr store, so it is never replaced; remove it, or "
                       "choose another name");
    return overwrite ||
           ht_fail(error, HT_FAILED, "it already exists; use the `overwrite` option to replace it");
}

ht_zarr_folder *ht_zarr_folder_open(const char *path, bool overwrite, bool sync, GError **error)
{
    g_autofree char *name = ht_zarr_trim(path), *target = ht_path_follow(name);
    g_autofree char *place = ht_zarr_trim(overwrite ? target : name);
    g_autofree char *parent = g_path_get_dirname(place), *hidden = ht_temp_file_name(parent);
    bool exists = false;
    struct stat old;
    if (!check_name(place, overwrite, &exists, error))
        return NULL;
    /* While it is written, a replacement is no more open to others than the old store. */
    if (mkdir(hidden, stat(place, &old) == 0 ? (old.st_mode & 0777) | 0700 : 0777) != 0) {
        if (errno == ENOENT)
            ht_fail(error, HT_FAILED, "the folder %s does not exist; create it first", parent);
        else
            ht_fail(error, HT_FAILED, "cannot create a folder in %s: %s", parent,
                    g_strerror(errno));
        return NULL;
    }
    const ht_zarr_folder folder = {g_steal_pointer(&place), g_steal_pointer(&parent),
                                   g_steal_pointer(&hidden), overwrite, sync || exists};
    return g_memdup2(&folder, sizeof folder);
}

const char *ht_zarr_folder_path(const ht_zarr_folder *folder)
{
    return folder->hidden;
}

/* ---- Files ---- */

/* The store's own folder is never made again: if it was deleted, so were the earlier files. */
static int open_file(const ht_zarr_folder *folder, char *path)
{
    const int flags = O_WRONLY | O_CREAT | O_CLOEXEC;
    int fd = open(path, flags, 0666);
    if (fd >= 0 || errno != ENOENT)
        return fd;
    for (char *slash = path + strlen(folder->hidden); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        bool is_there = mkdir(path, 0777) == 0 || errno == EEXIST;
        *slash = '/';
        if (!is_there)
            return -1;
    }
    return open(path, flags, 0666);
}

bool ht_zarr_folder_write(const ht_zarr_folder *folder, const char *name, ht_bytes bytes,
                          int64_t offset, bool last, GError **error)
{
    g_autofree char *path = g_strconcat(folder->hidden, "/", name, NULL);
    int fd = open_file(folder, path);
    if (fd < 0)
        return ht_fail_with_errno(error);
    bool done = ht_write_at(fd, bytes.data, bytes.count, offset, error);
    if (done && last && (folder->flushes || !ht_unflushed_mark(fd)))
        done = fsync(fd) == 0 || ht_fail_with_errno(error);
    return close(fd) == 0 ? done : done && ht_fail_with_errno(error);
}

/* ---- Publishing ---- */

static bool flush_folder(const char *path, const struct stat *status, void *user G_GNUC_UNUSED)
{
    if (status && !S_ISDIR(status->st_mode))
        return true;
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool flushed = fd >= 0 && (fsync(fd) == 0 || errno == EINVAL);
    if (fd >= 0)
        close(fd);
    return flushed;
}

static bool remove_entry(const char *path, const struct stat *status, void *user G_GNUC_UNUSED)
{
    return (S_ISDIR(status->st_mode) ? rmdir(path) : unlink(path)) == 0;
}

static bool remove_folder(const char *path)
{
    ht_zarr_walk(path, false, remove_entry, NULL);
    return rmdir(path) == 0 || errno == ENOENT;
}

static bool lacks_rename_flags(void)
{
    return errno == EINVAL || errno == ENOSYS;
}

/* Afterwards the old store has the hidden name. NFS cannot exchange two names, so there the name is
 * free for a moment. */
static bool exchange(ht_zarr_folder *self)
{
    int fd = open(self->hidden, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0) {
        ht_file_inherit(fd, self->path);
        close(fd);
    }
    if (renameat2(AT_FDCWD, self->hidden, AT_FDCWD, self->path, RENAME_EXCHANGE) == 0)
        return true;
    g_autofree char *aside = ht_temp_file_name(self->parent);
    if (!lacks_rename_flags() || rename(self->path, aside) != 0)
        return false;
    if (rename(self->hidden, self->path) != 0) {
        int cause = errno;
        (void)rename(aside, self->path);
        errno = cause;
        return false;
    }
    g_free(self->hidden);
    self->hidden = g_steal_pointer(&aside);
    return true;
}

/* A rename replaces only an empty folder, so whatever has appeared under the name is safe. */
bool ht_zarr_folder_publish(ht_zarr_folder *folder, const ht_log *log, GError **error)
{
    bool exists = false;
    if (folder->flushes && !(ht_zarr_walk(folder->hidden, false, flush_folder, NULL) &&
                             flush_folder(folder->hidden, NULL, NULL)))
        return ht_fail_with_errno(error);
    if (!check_name(folder->path, folder->overwrite, &exists, error))
        return false;
    if (exists ? !exchange(folder) : rename(folder->hidden, folder->path) != 0)
        return ht_fail_with_errno(error);
    bool flushed =
        !folder->flushes || flush_folder(folder->parent, NULL, NULL) || ht_fail_with_errno(error);
    if (exists && !remove_folder(folder->hidden))
        ht_say(log, HT_WARNING, "the old %s cannot all be deleted, and what is left is in %s",
               folder->path, folder->hidden);
    g_clear_pointer(&folder->hidden, g_free);
    return flushed;
}

void ht_zarr_folder_free(ht_zarr_folder *folder)
{
    if (folder->hidden)
        remove_folder(folder->hidden);
    g_free(folder->hidden);
    g_free(folder->parent);
    g_free(folder->path);
    g_free(folder);
}
