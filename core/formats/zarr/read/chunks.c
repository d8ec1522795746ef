/* A shard has an index with two uint64 for each of its chunks, in C order: where the chunk starts,
 * and its length. Both are all ones for a chunk that was never written. The indexes that were used
 * last are kept, so that most chunks cost one read. */
#include "formats/zarr/read/chunks.h"

#include <string.h>

#include "base/lock.h"
#include "base/region.h"
#include "base/type.h"
#include "codec/blosc.h"
#include "codec/decompress.h"
#include "codec/samples.h"
#include "formats/zarr/read/ahead.h"
#include "io/url.h"

enum {
    KEPT_INDEX_BYTES = 2 << 20,
    INDEX_OVERHEAD = 256, /* the bytes that keeping an index takes, besides its entries */
    LEAST_KEPT_INDEXES = 2
};

typedef struct entry {
    uint64_t offset, bytes;
} entry;

typedef struct shard {
    char *path;
    int64_t version; /* as in ht_zarr_range */
    entry *index;    /* NULL if there is no such file */
    GList link;      /* in `recent` */
} shard;

struct ht_zarr_chunks {
    const ht_zarr_array *array;
    ht_zarr_ahead *ahead;
    _Atomic bool has_failed_ahead;
    GMutex lock;        /* guards the rest */
    GHashTable *shards; /* by path */
    GQueue recent;      /* the least recently used first */
};

static void free_shard(shard *self)
{
    g_free(self->path);
    g_free(self->index);
    g_free(self);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(shard, free_shard)

ht_zarr_chunks *ht_zarr_chunks_new(const ht_zarr_array *array)
{
    ht_zarr_chunks *chunks = g_new0(ht_zarr_chunks, 1);
    chunks->array = array;
    chunks->ahead = ht_zarr_ahead_new();
    chunks->shards =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)free_shard);
    g_mutex_init(&chunks->lock);
    return chunks;
}

void ht_zarr_chunks_free(ht_zarr_chunks *chunks)
{
    ht_zarr_ahead_free(chunks->ahead);
    g_hash_table_unref(chunks->shards);
    g_mutex_clear(&chunks->lock);
    g_free(chunks);
}

/* ---- Decoding ---- */

/* Tests the checksum at the end of the range, and takes it off. */
static bool strip_checksum(ht_zarr_range *range, GError **error)
{
    ht_bytes all;
    uint32_t stated;
    if (range->bytes < HT_ZARR_CHECKSUM_BYTES)
        return ht_fail(error, HT_FAILED, "the file ends too soon");
    if (!ht_zarr_range_load(range, &all, error))
        return false;
    all.count = range->bytes -= HT_ZARR_CHECKSUM_BYTES;
    memcpy(&stated, all.data + all.count, sizeof stated);
    return GUINT32_FROM_LE(stated) == ht_crc32c(all) ||
           ht_fail(error, HT_FAILED, "its checksum is wrong, so it is truncated or damaged");
}

static bool decompress(const ht_zarr_coding *coding, ht_zarr_range *range, void *to, int64_t bytes,
                       GError **error)
{
    ht_bytes all;
    if (coding->blosc)
        return ht_zarr_range_load(range, &all, error) && ht_blosc_decode(all, to, bytes, error);
    if (!coding->compressor)
        return range->bytes == bytes ? ht_zarr_range_read(range, 0, bytes, to, error)
                                     : ht_fail(error, HT_FAILED, "it is %s",
                                               range->bytes < bytes ? "truncated" : "too long");
    ht_decompressor *decompressor = ht_decompressor_new();
    const ht_stored_block block = {coding->compression, 0,     range->bytes,
                                   ht_zarr_range_read,  range, coding->gzip};
    bool done = ht_decompress_start(decompressor, &block, error) &&
                ht_decompress_exactly(decompressor, to, bytes, error);
    ht_decompressor_free(decompressor);
    return done;
}

static bool decode(const ht_zarr_coding *coding, ht_zarr_range *range, void *to, int64_t bytes,
                   int sample_bytes, GError **error)
{
    if ((coding->checksum && !strip_checksum(range, error)) ||
        !decompress(coding, range, to, bytes, error))
        return false;
    if (coding->big_endian != (G_BYTE_ORDER == G_BIG_ENDIAN))
        ht_swap_bytes(to, bytes / sample_bytes, sample_bytes);
    return true;
}

/* No compressor makes a chunk larger than this. */
static int64_t most_stored_bytes(const ht_zarr_array *array)
{
    return array->chunk_bytes + array->chunk_bytes / 4 + 4096;
}

/* ---- Shards ---- */

static int64_t index_bytes(const ht_zarr_array *array)
{
    return array->chunks_per_file * (int64_t)sizeof(entry);
}

static shard *load_shard(const ht_zarr_array *array, const char *path, GError **error)
{
    int64_t bytes = index_bytes(array);
    int64_t stored = bytes + (array->index_coding.checksum ? HT_ZARR_CHECKSUM_BYTES : 0);
    g_auto(ht_zarr_range) range = {0};
    if (!ht_zarr_range_open(&range, path, array->index_at_start ? 0 : -1, stored, error))
        return NULL;
    g_autoptr(shard) self = g_new(shard, 1);
    *self = (shard){g_strdup(path), range.version, range.absent ? NULL : g_malloc(bytes),
                    .link.data = self};
    if (self->index &&
        !decode(&array->index_coding, &range, self->index, bytes, sizeof(uint64_t), error)) {
        ht_fail_within(error, "the shard's index");
        return NULL;
    }
    return g_steal_pointer(&self);
}

/* Copies out an entry and the file's version, if the shard's index is at hand. `fresh` is NULL, or
 * the shard just loaded, which this takes over. */
static bool look_up(ht_zarr_chunks *self, const char *path, shard *fresh, int64_t number,
                    entry *found, int64_t *version)
{
    HT_HOLD(&self->lock);
    shard *kept = g_hash_table_lookup(self->shards, path);
    if (kept) {
        g_queue_unlink(&self->recent, &kept->link);
        g_clear_pointer(&fresh, free_shard);
    } else if (fresh) {
        kept = fresh;
        g_hash_table_insert(self->shards, kept->path, kept);
    } else {
        return false;
    }
    *found = kept->index ? kept->index[number] : (entry){UINT64_MAX, UINT64_MAX};
    *version = kept->version;
    int64_t most = KEPT_INDEX_BYTES / (index_bytes(self->array) + INDEX_OVERHEAD);
    if (self->recent.length >= MAX(most, LEAST_KEPT_INDEXES))
        g_hash_table_remove(self->shards,
                            ((shard *)g_queue_pop_head_link(&self->recent)->data)->path);
    g_queue_push_tail_link(&self->recent, &kept->link);
    return true;
}

/* Sets found->bytes to 0 for a chunk that was never written. */
static bool find_in_shard(ht_zarr_chunks *self, const char *path, int64_t number, entry *found,
                          int64_t *version, GError **error)
{
    for (shard *fresh = NULL; !look_up(self, path, fresh, number, found, version);)
        if (!(fresh = load_shard(self->array, path, error)))
            return false;
    if (found->offset == UINT64_MAX && found->bytes == UINT64_MAX)
        *found = (entry){0};
    else if (found->offset > INT64_MAX / 2 || !found->bytes ||
             found->bytes > (uint64_t)most_stored_bytes(self->array))
        return ht_fail(error, HT_FAILED, "the shard's index is damaged");
    return true;
}

static bool open_in_shard(ht_zarr_chunks *self, const char *path, int64_t number,
                          ht_zarr_range *range, GError **error)
{
    entry found = {0};
    int64_t version = 0;
    if (!find_in_shard(self, path, number, &found, &version, error))
        return false;
    range->absent = !found.bytes;
    if (range->absent)
        return true;
    if (!ht_zarr_ahead_open(self->ahead, range, path, (int64_t)found.offset, (int64_t)found.bytes,
                            false, error))
        return false;
    if (range->absent || range->version != version)
        return ht_fail(error, HT_FAILED, "the file changed while it was being read; run again");
    return range->bytes == (int64_t)found.bytes ||
           ht_fail(error, HT_FAILED, "the file ends too soon");
}

/* ---- Chunks ---- */

/* Returns the path of a chunk's file, and sets *within to the chunk's number in that file. */
static char *locate(const ht_zarr_array *array, const int64_t *numbers, int64_t *within)
{
    int64_t file[HT_ZARR_MOST_DIMENSIONS];
    *within = 0;
    for (int i = 0; i < array->rank; i++) {
        file[i] = numbers[i] / array->per_file[i];
        *within = *within * array->per_file[i] + numbers[i] % array->per_file[i];
    }
    g_autofree char *key = ht_zarr_array_key(array, file);
    return ht_path_join(array->node->path, key);
}

void ht_zarr_chunks_expect(ht_zarr_chunks *chunks, const int64_t *numbers)
{
    int64_t within = 0, version = 0;
    entry found = {0};
    g_autofree char *path = locate(chunks->array, numbers, &within);
    if (!chunks->array->sharded)
        ht_zarr_ahead_want_file(chunks->ahead, path, most_stored_bytes(chunks->array));
    else if (chunks->has_failed_ahead ||
             !find_in_shard(chunks, path, within, &found, &version, NULL))
        chunks->has_failed_ahead = true; /* reading will meet the same fault, and report it */
    else if (found.bytes)
        ht_zarr_ahead_want_range(chunks->ahead, path, (int64_t)found.offset, (int64_t)found.bytes);
}

bool ht_zarr_chunks_read(ht_zarr_chunks *chunks, const int64_t *numbers, void *to, bool *absent,
                         GError **error)
{
    const ht_zarr_array *array = chunks->array;
    int64_t within = 0;
    g_autofree char *path = locate(array, numbers, &within);
    g_auto(ht_zarr_range) range = {0};
    bool opened = array->sharded ? open_in_shard(chunks, path, within, &range, error)
                                 : ht_zarr_ahead_open(chunks->ahead, &range, path, 0,
                                                      most_stored_bytes(array), true, error);
    *absent = range.absent;
    return (opened && (*absent || decode(&array->coding, &range, to, array->chunk_bytes,
                                         ht_facts(array->type)->bytes, error))) ||
           ht_fail_within(error, "%s", path);
}

int64_t ht_zarr_chunks_thread_bytes(const ht_zarr_array *array)
{
    const ht_zarr_coding *coding = &array->coding;
    bool is_loaded = coding->blosc || coding->checksum || ht_path_is_url(array->node->path);
    int64_t bytes = is_loaded ? array->chunk_bytes : 0;
    if (coding->compression != HT_COMPRESSION_NONE)
        bytes += MIN(array->chunk_bytes, HT_EXACT_INPUT_BYTES);
    return bytes + (array->sharded ? 2 * index_bytes(array) : 0);
}
