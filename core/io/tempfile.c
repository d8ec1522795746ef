#include "io/tempfile.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/meter.h"
#include "io/replace.h"
#include "io/unflushed.h"

struct ht_atomic_file {
    int fd;
    char *name;          /* as it was given */
    char *path, *folder; /* where that leads, if it is a link */
    char *hidden;        /* its temporary name, while it has one */
    bool overwrite;
    bool is_shared;  /* with other hosts, perhaps */
    bool is_on_disk; /* it has been flushed */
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

static int create_hidden(const char *folder, mode_t mode, char **hidden, GError **error)
{
    g_autofree char *name = hidden_name(folder);
    int fd = open(name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode);
    if (fd >= 0)
        *hidden = g_steal_pointer(&name);
    else if (errno == ENOENT)
        ht_fail(error, HT_FAILED, "the folder %s does not exist; create it first", folder);
    else
        ht_fail(error, HT_FAILED, "cannot create a file in %s: %s", folder, g_strerror(errno));
    return fd;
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
    return create_hidden(folder, mode, hidden, error);
}

/* An NFS client that holds a lock on part of a file writes back only the bytes that it changed, not
 * whole pages, and on taking one it forgets what it has cached. Other file systems need none, and
 * some refuse it, so it is for check_sharing to tell whether all is well. */
static void distrust_cache(int fd)
{
    (void)fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_RDLCK, .l_len = 1});
}

static bool resize(int fd, int64_t bytes, GError **error)
{
    return ftruncate(fd, bytes) == 0 || fail_with_errno(error);
}

/* Where hosts cache a file each for itself, they undo each other's writes and no call fails. So the
 * ranks each mark a byte of a page that all have read, and look for every mark. The file is empty
 * before and after. */
static bool check_sharing(ht_comm *comm, int fd, const char *folder, GError **error)
{
    g_autofree char *marks = g_malloc(comm->size);
    if (!resize(fd, comm->size, error) || !ht_file_exchange(comm, fd, error) ||
        !ht_read_at(fd, marks, comm->size, 0, error) || !ht_comm_meet(comm, "cached", 0, error) ||
        !ht_write_at(fd, "x", 1, comm->rank, error) || !ht_file_exchange(comm, fd, error) ||
        !ht_read_at(fd, marks, comm->size, 0, error))
        return false;
    if (memchr(marks, 0, comm->size))
        return ht_fail(error, HT_FAILED,
                       "the file system of %s loses what hosts write to one file; use another or, "
                       "if it is NFS, mend its locking",
                       folder);
    return ht_comm_meet(comm, "marked", 0, error) && resize(fd, 0, error) &&
           ht_file_exchange(comm, fd, error);
}

/* Rank 0 has made the file *hidden, and the others open it. */
static bool join(ht_comm *comm, const char *folder, const char *hidden, int *fd, GError **error)
{
    if (!ht_comm_meet(comm, "join", 0, error))
        return false;
    const char *own = hidden ? strrchr(hidden, '/') : NULL;
    g_autoptr(GBytes) name =
        ht_comm_broadcast(comm, own ? g_bytes_new(own, strlen(own) + 1) : NULL);
    g_autofree char *path = g_strconcat(folder, g_bytes_get_data(name, NULL), NULL);
    if (!hidden) {
        ht_comm_note_litter(comm, path);
        *fd = open(path, O_RDWR | O_CLOEXEC);
    }
    if (*fd < 0)
        return ht_fail(error, HT_FAILED,
                       "rank 0's file in %s cannot be opened here (%s); use a folder that all "
                       "hosts share",
                       folder, g_strerror(errno));
    return check_sharing(comm, *fd, folder, error);
}

/* Sets *hidden on rank 0 alone, even after a failure: the name is that rank's to remove. */
static int open_together(ht_comm *comm, const char *folder, mode_t mode, char **hidden,
                         GError **error)
{
    int fd = -1;
    if (ht_comm_is_root(comm)) {
        fd = create_hidden(folder, mode, hidden, error);
        if (fd < 0)
            return -1;
        ht_comm_note_litter(comm, *hidden);
    }
    if (join(comm, folder, *hidden, &fd, error))
        return fd;
    if (fd >= 0)
        close(fd);
    return -1;
}

/* Closing any copy of a descriptor reports delayed write errors; the last would lose the file. */
static bool flush(int fd, GError **error)
{
    int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    return (copy >= 0 && close(copy) == 0) || fail_with_errno(error);
}

bool ht_file_exchange(ht_comm *comm, int fd, GError **error)
{
    if (!comm)
        return true;
    if (!flush(fd, error) || !ht_comm_meet(comm, "exchange", 0, error))
        return false;
    distrust_cache(fd);
    return true;
}

int ht_temp_file_share(ht_comm *comm, const char *folder, int64_t bytes, GError **error)
{
    g_autofree char *hidden = NULL;
    int fd = comm ? open_together(comm, folder, 0600, &hidden, error)
                  : open_in(folder, 0600, &hidden, error);
    if (hidden)
        unlink(hidden);
    if (fd < 0 || !bytes || resize(fd, bytes, error))
        return fd;
    close(fd);
    return -1;
}

int ht_temp_file_open(const char *folder, GError **error)
{
    return ht_temp_file_share(NULL, folder, 0, error);
}

bool ht_write_at(int fd, const void *data, int64_t bytes, int64_t offset, GError **error)
{
    double start = ht_now();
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
    ht_meter_note(HT_WRITING, start);
    return true;
}

bool ht_read_at(int fd, void *data, int64_t bytes, int64_t offset, GError **error)
{
    double start = ht_now();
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
    ht_meter_note(HT_READING, start);
    return true;
}

static bool check_name(const char *path, bool overwrite, GError **error)
{
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (!exists && errno != ENOENT)
        return fail_with_errno(error);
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
    if (ht_comm_is_root(comm) && !check_name(path, overwrite, error))
        return NULL;
    g_autoptr(ht_atomic_file) draft = g_new0(ht_atomic_file, 1);
    draft->name = g_strdup(path);
    draft->path = overwrite ? ht_path_follow(path) : g_strdup(path);
    draft->folder = g_path_get_dirname(draft->path);
    draft->overwrite = overwrite;
    draft->is_shared = comm != NULL;
    mode_t mode = first_mode(path);
    draft->fd = comm ? open_together(comm, draft->folder, mode, &draft->hidden, error)
                     : open_in(draft->folder, mode, &draft->hidden, error);
    return draft->fd < 0 ? NULL : g_steal_pointer(&draft);
}

ht_atomic_file *ht_atomic_file_open(const char *path, bool overwrite, GError **error)
{
    return ht_atomic_file_share(NULL, path, overwrite, error);
}

int ht_atomic_file_fd(const ht_atomic_file *draft)
{
    return draft->fd;
}

static bool put_on_disk(ht_atomic_file *draft)
{
    draft->is_on_disk = draft->is_on_disk || fsync(draft->fd) == 0;
    return draft->is_on_disk;
}

bool ht_atomic_file_settle(ht_atomic_file *draft, bool sync, GError **error)
{
    bool replaces = draft->overwrite && access(draft->path, F_OK) == 0;
    bool may_wait = !sync && !replaces && !draft->is_shared && ht_unflushed_mark(draft->fd);
    if (!may_wait && !put_on_disk(draft))
        return fail_with_errno(error);
    return flush(draft->fd, error);
}

static bool link_as(const ht_atomic_file *draft, const char *name)
{
    g_autofree char *link = descriptor_path(draft->fd);
    return linkat(AT_FDCWD, link, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
}

/* A link never replaces a file, so one that has appeared since the draft was opened is safe. */
static bool take_free_name(const ht_atomic_file *draft)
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

/* If the name reached the disk before the pixels, a power cut would lose both versions. */
static bool replace_file(ht_atomic_file *draft)
{
    if (!put_on_disk(draft))
        return false;
    ht_file_inherit(draft->fd, draft->path);
    ht_unflushed_unmark(draft->fd);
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

bool ht_atomic_file_publish(ht_atomic_file *draft, bool sync, GError **error)
{
    if (!take_free_name(draft)) {
        if (errno == EEXIST && !draft->overwrite)
            return fail_as_existing(error);
        if (errno != EEXIST || !replace_file(draft))
            return fail_with_errno(error);
        if (!ht_side_files_remove(draft->name, error))
            return false;
    }
    return !sync || sync_folder(draft->folder, error);
}

void ht_atomic_file_free(ht_atomic_file *draft)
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
    g_free(draft->name);
    g_free(draft);
}
