/* The contents go to a temporary file in the same folder. A link gives that file a name that is
 * free, and a rename puts it in the place of an older file. Both are single steps. */
#include "io/atomic_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/bytes.h"
#include "io/replace.h"
#include "io/temp_file.h"
#include "io/unflushed.h"

struct ht_atomic_file {
    int fd;
    char *name;          /* as it was given */
    char *path, *folder; /* where that leads, if it is a link */
    char *hidden;        /* its temporary name, while it has one */
    bool overwrite;
    bool is_shared;  /* other ranks write to it too */
    bool is_on_disk; /* it has been flushed */
};

static bool fail_as_existing(GError **error)
{
    return ht_fail(error, HT_FAILED, "it already exists; use the `overwrite` option to replace it");
}

static bool check_name(const char *path, bool overwrite, GError **error)
{
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (!exists && errno != ENOENT)
        return ht_fail_with_errno(error);
    if (exists && !S_ISREG(old.st_mode))
        return ht_fail(error, HT_FAILED, "it is %s; name a file",
                       S_ISDIR(old.st_mode) ? "a folder" : "a device or a pipe");
    return overwrite || lstat(path, &old) != 0 || fail_as_existing(error);
}

/* While it is written, a replacement is no more open to others than the file that it replaces. */
static mode_t first_mode(const char *path)
{
    struct stat old;
    return stat(path, &old) == 0 ? (old.st_mode & 0666) | 0600 : 0666;
}

ht_atomic_file *ht_atomic_file_share(ht_comm *comm, const char *path, bool overwrite,
                                     GError **error)
{
    if (ht_shared_is_root(comm) && !check_name(path, overwrite, error))
        return NULL;
    g_autoptr(ht_atomic_file) file = g_new0(ht_atomic_file, 1);
    file->name = g_strdup(path);
    file->path = overwrite ? ht_path_follow(path) : g_strdup(path);
    file->folder = g_path_get_dirname(file->path);
    file->overwrite = overwrite;
    file->is_shared = comm != NULL;
    mode_t mode = first_mode(path);
    file->fd = ht_temp_file_create(comm, file->folder, mode, &file->hidden, error);
    return file->fd < 0 ? NULL : g_steal_pointer(&file);
}

ht_atomic_file *ht_atomic_file_open(const char *path, bool overwrite, GError **error)
{
    return ht_atomic_file_share(NULL, path, overwrite, error);
}

int ht_atomic_file_fd(const ht_atomic_file *file)
{
    return file->fd;
}

static bool put_on_disk(ht_atomic_file *file)
{
    file->is_on_disk = file->is_on_disk || fsync(file->fd) == 0;
    return file->is_on_disk;
}

bool ht_atomic_file_needs_flush(const ht_atomic_file *file, bool sync)
{
    return sync || (file->overwrite && access(file->path, F_OK) == 0);
}

bool ht_atomic_file_settle(ht_atomic_file *file, bool sync, GError **error)
{
    bool may_wait =
        !ht_atomic_file_needs_flush(file, sync) && !file->is_shared && ht_unflushed_mark(file->fd);
    if (!may_wait && !put_on_disk(file))
        return ht_fail_with_errno(error);
    return ht_file_flush(file->fd, error);
}

/* A link never replaces a file, so a file that has appeared under the name meanwhile is safe. */
static bool take_free_name(const ht_atomic_file *file)
{
    if (!file->hidden)
        return ht_temp_file_link(file->fd, file->path);
    if (link(file->hidden, file->path) == 0)
        return true;
    if (errno == EEXIST || access(file->path, F_OK) == 0) {
        errno = EEXIST;
        return false;
    }
    return rename(file->hidden, file->path) == 0; /* FAT has no links */
}

/* If the name reached the disk before the pixels, a power cut would lose both versions. */
static bool replace_file(ht_atomic_file *file)
{
    if (!put_on_disk(file))
        return false;
    ht_file_inherit(file->fd, file->path);
    ht_unflushed_unmark(file->fd);
    if (!file->hidden) {
        file->hidden = ht_temp_file_name(file->folder);
        if (!ht_temp_file_link(file->fd, file->hidden))
            return false;
    }
    return rename(file->hidden, file->path) == 0;
}

static bool sync_folder(const char *folder, GError **error)
{
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool synced = (fd >= 0 && fsync(fd) == 0) || errno == EINVAL || ht_fail_with_errno(error);
    if (fd >= 0)
        close(fd);
    return synced;
}

bool ht_atomic_file_publish(ht_atomic_file *file, bool sync, GError **error)
{
    if (!take_free_name(file)) {
        if (errno == EEXIST && !file->overwrite)
            return fail_as_existing(error);
        if (errno != EEXIST || !replace_file(file))
            return ht_fail_with_errno(error);
        if (!ht_side_files_remove(file->name, error))
            return false;
    }
    return !sync || sync_folder(file->folder, error);
}

void ht_atomic_file_free(ht_atomic_file *file)
{
    if (!file)
        return;
    if (file->fd >= 0)
        close(file->fd);
    if (file->hidden)
        unlink(file->hidden);
    g_free(file->hidden);
    g_free(file->folder);
    g_free(file->path);
    g_free(file->name);
    g_free(file);
}
