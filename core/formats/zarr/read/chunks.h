/* Finding one chunk of an array, in a file of its own or in a shard, and decoding it. */
#ifndef HT_FORMATS_ZARR_READ_CHUNKS_H
#define HT_FORMATS_ZARR_READ_CHUNKS_H

#include "formats/zarr/read/array.h"

typedef struct ht_zarr_chunks ht_zarr_chunks;

/* The array must outlive it. */
ht_zarr_chunks *ht_zarr_chunks_new(const ht_zarr_array *array);
void ht_zarr_chunks_free(ht_zarr_chunks *chunks);

/* Decodes the chunk that has these numbers along the array's dimensions into `to`, in this
 * machine's byte order. If the chunk was never written, it sets *absent instead. An error names the
 * chunk's file. It is safe on several threads at once. */
bool ht_zarr_chunks_read(ht_zarr_chunks *chunks, const int64_t *numbers, void *to, bool *absent,
                         GError **error);

/* Says that a chunk of a remote array will soon be read. It waits only for a shard's index. */
void ht_zarr_chunks_expect(ht_zarr_chunks *chunks, const int64_t *numbers);

/* About how much memory one read takes. */
int64_t ht_zarr_chunks_thread_bytes(const ht_zarr_array *array);

#endif
