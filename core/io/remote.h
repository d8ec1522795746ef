/* Reading the bytes of files on servers, whose names io/url.h knows. All calls are safe on several
 * threads at once. Failures that may pass have been retried. An error gives the cause, and leaves
 * it to the caller to name the file. */
#ifndef HT_IO_REMOTE_H
#define HT_IO_REMOTE_H

#include "io/bytes.h"

/* ---- One range ---- */

/* Fetches up to `bytes` from `offset` on, or the last `bytes` if the offset is negative. There are
 * fewer only if the file ends first. If the server says that it has no such file, this succeeds and
 * sets *data to NULL. A server that denies access has not said that. */
bool ht_remote_get(const char *url, int64_t offset, int64_t bytes, GBytes **data, GError **error);

/* A text that changes when the file does, and not when its URL is signed anew. The caller frees it.
 * If the server fails or gives no version, the text is unlike any other. */
char *ht_remote_stamp(const char *url);

/* ---- Many ranges of one version of a file ---- */

/* All handles that are open on a URL at once have one version and one cache of its bytes. So
 * holding a handle lets other code open the same file with no further request. */
typedef struct ht_remote ht_remote;

/* Returns a handle without asking the server, or NULL if the path is no URL. */
ht_remote *ht_remote_new(const char *path);
/* Takes NULL too. */
void ht_remote_close(ht_remote *remote);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ht_remote, ht_remote_close)

/* Starts to fetch the first `bytes` of the file, or just a header if that is 0, and returns at
 * once. It does nothing for NULL, or for a file that has been asked for already. */
void ht_remote_start(ht_remote *remote, int64_t bytes);

/* Starts on the headers of those paths that are URLs, so that opening them one by one does not take
 * a round trip each. The array closes their handles. */
GPtrArray *ht_remote_start_all(const char *const *paths, int64_t count);

/* Returns a handle once the server has answered, or NULL. `absent` may be NULL, and is otherwise
 * set to whether the failure is that the server has no such file. The calls below need this. */
ht_remote *ht_remote_open(const char *url, bool *absent, GError **error);

int64_t ht_remote_size(const ht_remote *remote);
/* A digest of the file's name, size and version, for the caller to free. */
char *ht_remote_identity(const ht_remote *remote);

/* Reads all of the bytes or fails. After one failure, every read of the handle fails. */
bool ht_remote_read(ht_remote *remote, void *to, int64_t bytes, int64_t offset, GError **error);

/* How many bytes ahead of its readers a file on a server is worth fetching. They wait in memory. */
enum { HT_REMOTE_REACH = 32 << 20 };

/* Says that these ranges will soon be read, in about this order. They are fetched as memory allows,
 * from the next ht_remote_send or wait on. Neighbours that are announced in rising order before
 * then take one request. Neither call waits. */
void ht_remote_expect(ht_remote *remote, const ht_byte_range *ranges, int count);
void ht_remote_send(void);

/* Fails if a request has failed, even one whose error the reader passed over. */
bool ht_remote_is_sound(ht_remote *remote, GError **error);
/* The same, and it makes sure that all bytes so far were of one version, which may take a request.
 */
bool ht_remote_unchanged(ht_remote *remote, GError **error);

/* ---- For files whose bytes another library fetches ---- */

/* As ht_remote_unchanged, but it always asks the server. */
bool ht_remote_recheck(ht_remote *remote, GError **error);

/* After a failure that may be any of these files': if one is a URL that cannot be opened now, its
 * name and the cause take the place of *error. Returns false. */
bool ht_remote_blame(const char *const *paths, int64_t count, GError **error);

/* ---- Waiting ---- */

/* What a thread does while it waits for a server. The function is called when a wait starts, and
 * then a few times a second. If it fails, so does the call that waits. */
typedef struct ht_remote_waiter {
    bool (*call)(void *user, GError **error);
    void *user;
} ht_remote_waiter;

/* Sets the calling thread's waiter, and returns the one before, for the caller to put back. */
ht_remote_waiter ht_remote_set_waiter(ht_remote_waiter waiter);

#endif
