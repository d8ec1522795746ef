/* The files of a store, on a disk or on a server. Errors leave it to the caller to name the file.
 */
#ifndef HT_FORMATS_ZARR_STORE_H
#define HT_FORMATS_ZARR_STORE_H

#include <sys/stat.h>

#include "codec/codec.h"

/* A run of bytes in one file. */
typedef struct ht_zarr_range {
    bool absent;     /* there is no such file, which for a chunk is no fault */
    int64_t bytes;   /* fewer than were asked for, if the file ends sooner */
    int64_t version; /* changes when a local file does */

    bool is_open;
    int fd;
    int64_t offset;
    GBytes *loaded;
} ht_zarr_range;

/* Opens up to `bytes` from `offset` on, or the file's last `bytes` if `offset` is negative. The
 * range must start zeroed, and be cleared even after a failure. */
bool ht_zarr_range_open(ht_zarr_range *range, const char *path, int64_t offset, int64_t bytes,
                        GError **error);
void ht_zarr_range_clear(ht_zarr_range *range);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ht_zarr_range, ht_zarr_range_clear)

/* `offset` counts from the start of the range. This suits ht_stored_block.read. */
bool ht_zarr_range_read(const void *range, uint64_t offset, int64_t bytes, void *to,
                        GError **error);

/* Brings all of the range into memory, which belongs to the range. */
bool ht_zarr_range_load(ht_zarr_range *range, ht_bytes *all, GError **error);

/* The path without the slashes that a shell adds to a folder's name. The caller frees it. */
char *ht_zarr_trim(const char *path);

/* ---- Local folders ---- */

/* Whether the folder has the metadata file of a Zarr group or array. */
bool ht_zarr_is_store(const char *folder);

typedef bool ht_zarr_visitor(const char *path, const struct stat *status, void *user);

/* Visits all that lies in a folder, and a folder after its contents. Unless it is to `follow`, it
 * passes through no link and into no other file system. It goes on after a failure, and returns
 * false if there was any. Its memory does not grow with the number of files. */
bool ht_zarr_walk(const char *folder, bool follow, ht_zarr_visitor *visit, void *user);

#endif
