/* Wraps pread and pwrite, which may be interrupted or stop short, and adds the time that they take
 * to the calling thread's meter. */
#include "io/bytes.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "io/meter.h"

bool ht_fail_with_errno(GError **error)
{
    return ht_fail(error, HT_FAILED, "%s", g_strerror(errno));
}

bool ht_fail_for_space(GError **error)
{
    return ht_fail(error, HT_FAILED, "the disk is full; free some space or use another");
}

bool ht_write_at(int fd, const void *data, int64_t bytes, int64_t offset, GError **error)
{
    double start = ht_now();
    for (int64_t done = 0; done < bytes;) {
        ssize_t count = pwrite(fd, (const char *)data + done, bytes - done, offset + done);
        if (count < 0 && errno == EINTR)
            continue;
        if (count == 0 || (count < 0 && (errno == ENOSPC || errno == EDQUOT)))
            return ht_fail_for_space(error);
        if (count < 0)
            return ht_fail_with_errno(error);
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
            return ht_fail_with_errno(error);
        if (count == 0)
            return ht_fail(error, HT_FAILED, "the file ends too soon");
        done += count;
    }
    ht_meter_note(HT_READING, start);
    return true;
}

bool ht_file_resize(int fd, int64_t bytes, GError **error)
{
    return ftruncate(fd, bytes) == 0 || ht_fail_with_errno(error);
}

/* Closing any copy of a descriptor reports delayed errors. Closing the last copy would delete a
 * file that has no name yet. */
bool ht_file_is_in_memory(int fd)
{
    struct statfs system;
    return fstatfs(fd, &system) == 0 && system.f_type == TMPFS_MAGIC;
}

bool ht_file_flush(int fd, GError **error)
{
    int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    return (copy >= 0 && close(copy) == 0) || ht_fail_with_errno(error);
}
