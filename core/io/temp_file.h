/* Temporary files. They have no name, so they vanish when they are closed or the process dies. */
#ifndef HT_IO_TEMP_FILE_H
#define HT_IO_TEMP_FILE_H

#include <sys/types.h>

#include "io/shared.h"

/* Returns the descriptor of a new, empty file in `folder`, for the caller to close, or -1. */
int ht_temp_file_open(const char *folder, GError **error);

/* The same, but the file is `bytes` long and all the ranks of `comm` open it together. They must
 * all see `folder`. */
int ht_temp_file_share(ht_comm *comm, const char *folder, int64_t bytes, GError **error);

/* ---- For atomic_file.c, whose files get a name in the end ---- */

/* Creates a file that has no name if that is possible. Otherwise it has a hidden name, which is
 * returned in *hidden, even after a failure, for the caller to unlink and free. Among several
 * ranks, only the root is given the name. */
int ht_temp_file_create(ht_comm *comm, const char *folder, mode_t mode, char **hidden,
                        GError **error);

/* Returns an unused hidden name in `folder`, for the caller to free. */
char *ht_temp_file_name(const char *folder);

/* Gives a nameless file a name that is not taken. Sets `errno` if it fails. */
bool ht_temp_file_link(int fd, const char *path);

#endif
