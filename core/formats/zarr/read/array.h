/* What the metadata of an array says of its samples and how they are stored, in one form for Zarr 2
 * and 3. Dimensions are in the array's own order, and have no meaning yet: see axes.h. */
#ifndef HT_FORMATS_ZARR_READ_ARRAY_H
#define HT_FORMATS_ZARR_READ_ARRAY_H

#include "base/options.h"
#include "formats/zarr/node.h"

enum { HT_ZARR_MOST_DIMENSIONS = 8, HT_ZARR_CHECKSUM_BYTES = 4 };

/* How one chunk, or the index of a shard, is turned into bytes. */
typedef struct ht_zarr_coding {
    int order[HT_ZARR_MOST_DIMENSIONS]; /* of the dimensions as they are stored, slowest first */
    bool big_endian;
    const char *compressor;     /* its name, or NULL */
    ht_compression compression; /* HT_COMPRESSION_NONE for blosc, too */
    bool gzip, blosc;
    bool checksum; /* the bytes end in their CRC-32C */
} ht_zarr_coding;

/* It points into its node. */
typedef struct ht_zarr_array {
    const ht_zarr_node *node;
    int rank;
    int64_t shape[HT_ZARR_MOST_DIMENSIONS], chunk[HT_ZARR_MOST_DIMENSIONS];
    int64_t chunk_bytes; /* decoded; a chunk at the edge is as large as any other */
    ht_type type;
    bool boolean;    /* the samples are 0 or 1, and `type` is HT_UINT8 */
    uint8_t fill[8]; /* the sample that a chunk which was never written is full of */
    ht_zarr_coding coding;

    /* A file's name is its numbers along each dimension, joined by `separator`. */
    bool key_starts_with_c;
    char separator;

    bool sharded;
    int64_t per_file[HT_ZARR_MOST_DIMENSIONS]; /* chunks; all are 1 without shards */
    int64_t chunks_per_file;
    bool index_at_start;
    ht_zarr_coding index_coding;
} ht_zarr_array;

/* Reads only `rank` and `shape`. */
bool ht_zarr_array_measure(ht_zarr_array *array, const ht_zarr_node *node, GError **error);

/* Reads all of it, and refuses by name whatever halotile cannot decode. */
bool ht_zarr_array_parse(ht_zarr_array *array, const ht_zarr_node *node, GError **error);

/* The name of a file within the array's folder, for the caller to free. */
char *ht_zarr_array_key(const ht_zarr_array *array, const int64_t *file);

#endif
