/* Files that have no name while they are being written, so that no fault can leave a part of one.
 */
#ifndef HT_BASE_TEMPFILE_H
#define HT_BASE_TEMPFILE_H

#include "base/team.h"

/* A nameless scratch file, for the caller to close. Returns -1 on failure. */
int ht_temp_file_open(const char *folder, GError **error);

/* The same, of `bytes`, for all of a team at once. `folder` is one that they share. */
int ht_temp_file_share(ht_team *team, const char *folder, int64_t bytes, GError **error);

/* Meets, and lets each rank see what the others have written to a file that they share. */
bool ht_file_exchange(ht_team *team, int fd, GError **error);

/* All of the bytes, or an error that gives the cause and names no file. Safe on several threads. */
bool ht_write_at(int fd, const void *data, int64_t bytes, int64_t offset, GError **error);
bool ht_read_at(int fd, void *data, int64_t bytes, int64_t offset, GError **error);

/* A file on its way to a name. Its errors leave it to the caller to say which file. */
typedef struct ht_draft ht_draft;

/* Fails if `path` exists, unless it is a regular file and `overwrite` is set. Then the draft
 * is flushed before it takes that file's place, and see replace.h. */
ht_draft *ht_draft_open(const char *path, bool overwrite, GError **error);
/* The same for all of a team at once. It has a hidden name meanwhile. Rank 0 publishes it. */
ht_draft *ht_draft_share(ht_team *team, const char *path, bool overwrite, GError **error);
/* For reading and writing. It belongs to the draft. */
int ht_draft_fd(const ht_draft *draft);
/* Brings out the errors that a file system holds back; with `sync`, waits for the disk too. A
 * file that is not flushed is marked so: see unflushed.h. */
bool ht_draft_settle(ht_draft *draft, bool sync, GError **error);
/* Gives the file its name, in one step. With `sync`, waits until the name is on disk. */
bool ht_draft_publish(ht_draft *draft, bool sync, GError **error);
/* Discards the file unless it was published. */
void ht_draft_free(ht_draft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ht_draft, ht_draft_free)

#endif
