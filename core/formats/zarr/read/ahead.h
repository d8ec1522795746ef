/* Fetching the chunks of a remote array before they are read, so that many requests are in flight.
 * All calls are safe on several threads at once. */
#ifndef HT_FORMATS_ZARR_READ_AHEAD_H
#define HT_FORMATS_ZARR_READ_AHEAD_H

#include "formats/zarr/store.h"

typedef struct ht_zarr_ahead ht_zarr_ahead;

ht_zarr_ahead *ht_zarr_ahead_new(void);
void ht_zarr_ahead_free(ht_zarr_ahead *ahead);

/* Start to fetch a file of at most `bytes`, or a range of a shard. A failure shows only when those
 * bytes are read. */
void ht_zarr_ahead_want_file(ht_zarr_ahead *ahead, const char *url, int64_t bytes);
void ht_zarr_ahead_want_range(ht_zarr_ahead *ahead, const char *url, int64_t offset, int64_t bytes);

/* As ht_zarr_range_open, but it uses what has been fetched. With `is_last`, nothing more will be
 * read from this file. */
bool ht_zarr_ahead_open(ht_zarr_ahead *ahead, ht_zarr_range *range, const char *path,
                        int64_t offset, int64_t bytes, bool is_last, GError **error);

#endif
