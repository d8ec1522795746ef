#include "base/tempfile.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

struct ht_draft {
    int fd;
    char *path, *folder;
    char *hidden; /* its temporary name, while it has one */
    bool overwrite;
};

static bool fail_with_errno(GError **error)
{
    return ht_fail(error, HT_FAILED, "%s", g_strerror(errno));
}

static bool fail_as_existing(GError **error)
{
    return ht_fail(error, HT_FAILED, "it already exists; use --overwrite to replace it");
}

static char *hidden_name(const char *folder)
{
    g_autofree char *unique = g_uuid_string_random();
    return g_strdup_printf("%s/.halotile-%s.tmp", folder, unique);
}

/* The only name of a nameless file. */
static char *descriptor_path(int fd)
{
    return g_strdup_printf("/proc/self/fd/%d", fd);
}

/* Sets *hidden where the file needs a name: NFS has no O_TMPFILE, and a chroot may have no /proc.
 */
static int open_in(const char *folder, mode_t mode, char **hidden, GError **error)
{
    int fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
    if (fd >= 0) {
        g_autofree char *link = descriptor_path(fd);
        if (access(link, F_OK) == 0)
            return fd;
        close(fd);
    }
    g_autofree char *name = hidden_name(folder);
    fd = open(name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode);
    if (fd >= 0)
        *hidden = g_steal_pointer(&name);
    else if (errno == ENOENT)
        ht_fail(error, HT_FAILED, "the folder %s does not exist; create it first", folder);
    else
        ht_fail(error, HT_FAILED, "cannot create a file in %s: %s", folder, g_strerror(errno));
    return fd;
}

int ht_temp_file_open(const char *folder, GError **error)
{
    g_autofree char *hidden = NULL;
    int fd = open_in(folder, 0600, &hidden, error);
    if (hidden)
        unlink(hidden);
    return fd;
}

bool ht_write_at(int fd, const void *data, int64_t bytes, int64_t offset, GError **error)
{
    for (int64_t done = 0; done < bytes;) {
        ssize_t count = pwrite(fd, (const char *)data + done, bytes - done, offset + done);
        if (count < 0 && errno == EINTR)
            continue;
        if (count == 0 || (count < 0 && (errno == ENOSPC || errno == EDQUOT)))
            return ht_fail(error, HT_FAILED, "the disk is full; free some space or use another");
        if (count < 0)
            return fail_with_errno(error);
        done += count;
    }
    return true;
}

bool ht_read_at(int fd, void *data, int64_t bytes, int64_t offset, GError **error)
{
    for (int64_t done = 0; done < bytes;) {
        ssize_t count = pread(fd, (char *)data + done, bytes - done, offset + done);
        if (count < 0 && errno == EINTR)
            continue;
        if (count < 0)
            return fail_with_errno(error);
        if (count == 0)
            return ht_fail(error, HT_FAILED, "the file ends too soon");
        done += count;
    }
    return true;
}

ht_draft *ht_draft_open(const char *path, bool overwrite, GError **error)
{
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (!exists && errno != ENOENT) {
        fail_with_errno(error);
        return NULL;
    }
    if (exists && !S_ISREG(old.st_mode)) {
        ht_fail(error, HT_FAILED, "it is %s; name a file",
                S_ISDIR(old.st_mode) ? "a folder" : "a device or a pipe");
        return NULL;
    }
    if (exists && !overwrite) {
        fail_as_existing(error);
        return NULL;
    }
    g_autoptr(ht_draft) draft = g_new0(ht_draft, 1);
    draft->path = g_strdup(path);
    draft->folder = g_path_get_dirname(path);
    draft->overwrite = overwrite;
    draft->fd = open_in(draft->folder, 0666, &draft->hidden, error);
    return draft->fd < 0 ? NULL : g_steal_pointer(&draft);
}

int ht_draft_fd(const ht_draft *draft)
{
    return draft->fd;
}

bool ht_draft_settle(ht_draft *draft, bool sync, GError **error)
{
    if (sync && fsync(draft->fd) != 0)
        return fail_with_errno(error);
    /* Closing any copy of a descriptor reports delayed write errors; the last would lose the file.
     */
    int copy = fcntl(draft->fd, F_DUPFD_CLOEXEC, 0);
    return (copy >= 0 && close(copy) == 0) || fail_with_errno(error);
}

static bool link_as(const ht_draft *draft, const char *name)
{
    g_autofree char *link = descriptor_path(draft->fd);
    return linkat(AT_FDCWD, link, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
}

/* A link never replaces a file, so one that has appeared since the draft was opened is safe. */
static bool take_free_name(const ht_draft *draft)
{
    if (!draft->hidden)
        return link_as(draft, draft->path);
    if (link(draft->hidden, draft->path) == 0)
        return true;
    if (errno == EEXIST || access(draft->path, F_OK) == 0) {
        errno = EEXIST;
        return false;
    }
    return rename(draft->hidden, draft->path) == 0; /* FAT has no links */
}

static bool replace_file(ht_draft *draft)
{
    if (!draft->hidden) {
        draft->hidden = hidden_name(draft->folder);
        if (!link_as(draft, draft->hidden))
            return false;
    }
    return rename(draft->hidden, draft->path) == 0;
}

static bool sync_folder(const char *folder, GError **error)
{
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool synced = (fd >= 0 && fsync(fd) == 0) || errno == EINVAL || fail_with_errno(error);
    if (fd >= 0)
        close(fd);
    return synced;
}

bool ht_draft_publish(ht_draft *draft, bool sync, GError **error)
{
    if (!take_free_name(draft)) {
        if (errno == EEXIST && !draft->overwrite)
            return fail_as_existing(error);
        if (errno != EEXIST || !replace_file(draft))
            return fail_with_errno(error);
    }
    return !sync || sync_folder(draft->folder, error);
}

void ht_draft_free(ht_draft *draft)
{
    if (!draft)
        return;
    if (draft->fd >= 0)
        close(draft->fd);
    if (draft->hidden)
        unlink(draft->hidden);
    g_free(draft->hidden);
    g_free(draft->folder);
    g_free(draft->path);
    g_free(draft);
}
