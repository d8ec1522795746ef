/* Files that appear whole or not at all. An atomic file gets its name only when it is published, so
 * no failure can leave part of one behind. Errors leave it to the caller to name the file. */
#ifndef HT_IO_ATOMIC_FILE_H
#define HT_IO_ATOMIC_FILE_H

#include "io/shared.h"

typedef struct ht_atomic_file ht_atomic_file;

/* Fails if `path` exists, unless it is a regular file and `overwrite` is set. The new file is then
 * flushed to disk before it replaces the old one, from which it inherits as replace.h says. */
ht_atomic_file *ht_atomic_file_open(const char *path, bool overwrite, GError **error);

/* The same, but all the ranks of `comm` open the file together, and it has a hidden name meanwhile.
 * Only the root publishes it. */
ht_atomic_file *ht_atomic_file_share(ht_comm *comm, const char *path, bool overwrite,
                                     GError **error);

/* The descriptor is open for reading and writing, and belongs to `file`. */
int ht_atomic_file_fd(const ht_atomic_file *file);
/* Whether it is sure to be put on the disk before it gets its name. */
bool ht_atomic_file_needs_flush(const ht_atomic_file *file, bool sync);

/* Call this after the last write. It reports the errors that a file system has held back, and with
 * `sync` it waits for the disk. A file that is not on disk yet is marked as unflushed.h says. */
bool ht_atomic_file_settle(ht_atomic_file *file, bool sync, GError **error);

/* Gives the file its name, in one step. With `sync`, it waits until the name is on disk. */
bool ht_atomic_file_publish(ht_atomic_file *file, bool sync, GError **error);

/* Discards the file unless it was published. */
void ht_atomic_file_free(ht_atomic_file *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ht_atomic_file, ht_atomic_file_free)

#endif
