/* Reading and writing the bytes of an open file at given offsets. An error gives the cause and
 * leaves it to the caller to name the file. */
#ifndef HT_IO_BYTES_H
#define HT_IO_BYTES_H

#include "base/error.h"

typedef struct ht_byte_range {
    int64_t offset, bytes;
} ht_byte_range;

/* These transfer all of the bytes or fail. They are safe on several threads at once. */
bool ht_write_at(int fd, const void *data, int64_t bytes, int64_t offset, GError **error);
bool ht_read_at(int fd, void *data, int64_t bytes, int64_t offset, GError **error);

bool ht_file_resize(int fd, int64_t bytes, GError **error);

/* Whether the file is on tmpfs. */
bool ht_file_is_in_memory(int fd);

/* Reports the write errors that a file system such as NFS holds back until a file is closed. The
 * file stays open, and the call does not wait for a local disk. */
bool ht_file_flush(int fd, GError **error);

/* Sets *error to the text of `errno`, and returns false. */
bool ht_fail_with_errno(GError **error);
/* The same for a disk or a quota that is full. */
bool ht_fail_for_space(GError **error);

#endif
