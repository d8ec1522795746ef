/* Makes calls on files fail, when named in LD_PRELOAD. Besides the variables of fault.h:
 *
 *   FAULT_PATH        only calls on paths that start with this count
 *   FAULT_STATUS      the errno of a failing call
 *   FAULT_SIGNAL      in place of failing, the process gets this signal
 *   FAULT_STALL       if 1, the call then never returns
 *   FAULT_FIRST       if 1, pwrite waits for the failure, which another thread is to meet
 *   FAULT_SILENT      if 1, a pwrite that fails says that it has written all
 *   FAULT_NO_TMPFILE  if 1, there are no nameless files, as on NFS
 *   FAULT_NO_XATTR    if 1, files take no extended attributes
 *   FAULT_PROC        a folder that stands in for /proc/self, for cgroup and mountinfo
 *   FAULT_TALLY       a file that gets the name of every call that counts
 */
#undef _FORTIFY_SOURCE
#include "fault.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

static bool fails_on_path(const char *function, const char *path)
{
    const char *start = getenv("FAULT_PATH");
    if (!start || strncmp(path, start, strlen(start)) != 0)
        return false;
    note("FAULT_TALLY", function);
    if (!is_due(function))
        return false;
    note("FAULT_LOG", function);
    int number = (int)setting("FAULT_SIGNAL");
    if (number == SIGSTOP)
        raise(number); /* so that this very thread goes no further */
    else if (number)
        kill(getpid(), number);
    while (setting("FAULT_STALL"))
        pause();
    errno = (int)setting("FAULT_STATUS");
    return !number;
}

static bool fails_on_descriptor(const char *function, int fd)
{
    char name[32], path[PATH_MAX] = "";
    snprintf(name, sizeof name, "/proc/self/fd/%d", fd);
    return readlink(name, path, sizeof path - 1) > 0 && fails_on_path(function, path);
}

#define ON_PATH(name, path, ...) return (fails_on_path(#name, path) ? -1 : REAL(name)(__VA_ARGS__))
#define ON_DESCRIPTOR(name, ...)                                                                   \
    return (fails_on_descriptor(#name, fd) ? -1 : REAL(name)(__VA_ARGS__))

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

int open(const char *path, int flags, ...)
{
    bool nameless = (flags & O_TMPFILE) == O_TMPFILE;
    va_list rest;
    va_start(rest, flags);
    mode_t mode = nameless || (flags & O_CREAT) ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    if (nameless && setting("FAULT_NO_TMPFILE")) {
        errno = EOPNOTSUPP;
        return -1;
    }
    ON_PATH(open, path, path, flags, mode);
}

/* GLib opens files by this name. */
int open64(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & (O_CREAT | O_TMPFILE) ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    char other[PATH_MAX];
    const char *proc = getenv("FAULT_PROC");
    if (proc && (!strcmp(path, "/proc/self/cgroup") || !strcmp(path, "/proc/self/mountinfo"))) {
        snprintf(other, sizeof other, "%s%s", proc, strrchr(path, '/'));
        path = other;
    }
    return REAL(open64)(path, flags, mode);
}

int fsetxattr(int fd, const char *name, const void *value, size_t bytes, int flags)
{
    errno = EOPNOTSUPP;
    return setting("FAULT_NO_XATTR") ? -1 : REAL(fsetxattr)(fd, name, value, bytes, flags);
}

int mkdir(const char *path, mode_t mode)
{
    ON_PATH(mkdir, path, path, mode);
}

int link(const char *from, const char *to)
{
    ON_PATH(link, to, from, to);
}

int linkat(int from_folder, const char *from, int to_folder, const char *to, int flags)
{
    ON_PATH(linkat, to, from_folder, from, to_folder, to, flags);
}

int rename(const char *from, const char *to)
{
    ON_PATH(rename, to, from, to);
}

ssize_t pread(int fd, void *data, size_t bytes, off_t offset)
{
    ON_DESCRIPTOR(pread, fd, data, bytes, offset);
}

ssize_t sendfile(int to, int fd, off_t *offset, size_t bytes)
{
    ON_DESCRIPTOR(sendfile, to, fd, offset, bytes);
}

ssize_t pwrite(int fd, const void *data, size_t bytes, off_t offset)
{
    const char *log = getenv("FAULT_LOG");
    while (setting("FAULT_FIRST") && log && access(log, F_OK) != 0)
        usleep(1000);
    if (fails_on_descriptor("pwrite", fd))
        return setting("FAULT_SILENT") ? (ssize_t)bytes : -1;
    return REAL(pwrite)(fd, data, bytes, offset);
}

ssize_t write(int fd, const void *data, size_t bytes)
{
    ON_DESCRIPTOR(write, fd, data, bytes);
}

int fallocate(int fd, int mode, off_t offset, off_t bytes)
{
    ON_DESCRIPTOR(fallocate, fd, mode, offset, bytes);
}

/* This one returns the error's number. */
int posix_fallocate(int fd, off_t offset, off_t bytes)
{
    return fails_on_descriptor("posix_fallocate", fd) ? errno
                                                      : REAL(posix_fallocate)(fd, offset, bytes);
}

int ftruncate(int fd, off_t bytes)
{
    ON_DESCRIPTOR(ftruncate, fd, bytes);
}

int fsync(int fd)
{
    ON_DESCRIPTOR(fsync, fd);
}

int fdatasync(int fd)
{
    ON_DESCRIPTOR(fdatasync, fd);
}

/* As in Linux, the descriptor is gone even if the call fails. */
int close(int fd)
{
    bool fails = fails_on_descriptor("close", fd);
    int result = REAL(close)(fd);
    if (fails)
        errno = (int)setting("FAULT_STATUS");
    return fails ? -1 : result;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
