/* Putting compressed chunks into their shards, in any order. */
#ifndef HT_FORMATS_ZARR_WRITE_SHARDS_H
#define HT_FORMATS_ZARR_WRITE_SHARDS_H

#include "formats/zarr/write/folder.h"
#include "formats/zarr/write/layout.h"

typedef struct ht_zarr_shards ht_zarr_shards;

/* Both arguments must outlive it. */
ht_zarr_shards *ht_zarr_shards_new(const ht_zarr_layout *layout, const ht_zarr_folder *folder);
void ht_zarr_shards_free(ht_zarr_shards *shards);

/* Stores the chunk whose first sample is at `start`. Each chunk must come once, with no bytes if it
 * holds only the fill value. It is safe on several threads at once. */
bool ht_zarr_shards_put(ht_zarr_shards *shards, const ht_zarr_level *level, const int64_t *start,
                        ht_bytes chunk, GError **error);

/* The total size of the shards that are complete. */
int64_t ht_zarr_shards_bytes(const ht_zarr_shards *shards);

/* The bytes of a shard's index, with its checksum. */
int64_t ht_zarr_index_bytes(const ht_zarr_level *level);

#endif
