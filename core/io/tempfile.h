/* Files that have no name while they are being written, so that no fault can leave a part of one.
 */
#ifndef HT_IO_TEMPFILE_H
#define HT_IO_TEMPFILE_H

#include "io/comm.h"

/* A nameless scratch file, for the caller to close. Returns -1 on failure. */
int ht_temp_file_open(const char *folder, GError **error);

/* The same, of `bytes`, for all of a comm at once. `folder` is one that they share. */
int ht_temp_file_share(ht_comm *comm, const char *folder, int64_t bytes, GError **error);

/* Meets, and lets each rank see what the others have written to a file that they share. */
bool ht_file_exchange(ht_comm *comm, int fd, GError **error);

/* All of the bytes, or an error that gives the cause and names no file. Safe on several threads. */
bool ht_write_at(int fd, const void *data, int64_t bytes, int64_t offset, GError **error);
bool ht_read_at(int fd, void *data, int64_t bytes, int64_t offset, GError **error);

/* A file on its way to a name. Its errors leave it to the caller to say which file. */
typedef struct ht_atomic_file ht_atomic_file;

/* Fails if `path` exists, unless it is a regular file and `overwrite` is set. Then the draft
 * is flushed before it takes that file's place, and see replace.h. */
ht_atomic_file *ht_atomic_file_open(const char *path, bool overwrite, GError **error);
/* The same for all of a comm at once. It has a hidden name meanwhile. Rank 0 publishes it. */
ht_atomic_file *ht_atomic_file_share(ht_comm *comm, const char *path, bool overwrite,
                                     GError **error);
/* For reading and writing. It belongs to the draft. */
int ht_atomic_file_fd(const ht_atomic_file *draft);
/* Brings out the errors that a file system holds back; with `sync`, waits for the disk too. A
 * file that is not flushed is marked so: see unflushed.h. */
bool ht_atomic_file_settle(ht_atomic_file *draft, bool sync, GError **error);
/* Gives the file its name, in one step. With `sync`, waits until the name is on disk. */
bool ht_atomic_file_publish(ht_atomic_file *draft, bool sync, GError **error);
/* Discards the file unless it was published. */
void ht_atomic_file_free(ht_atomic_file *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ht_atomic_file, ht_atomic_file_free)

#endif
