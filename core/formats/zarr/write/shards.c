/* Each chunk is appended to its shard as it comes, and the thread that brings the last one appends
 * the index. Only the indexes of unfinished shards are in memory. A file is open only during one
 * write, so any number of shards may be unfinished at once. */
#include "formats/zarr/write/shards.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>

#include "base/lock.h"

typedef struct shard {
    char *name;
    _Atomic int64_t missing; /* chunks */
    _Atomic int64_t end;     /* of the bytes that are taken */
    /* An offset and a length for each chunk, all ones if it is not stored, and then a checksum. */
    uint64_t index[];
} shard;

struct ht_zarr_shards {
    const ht_zarr_layout *layout;
    const ht_zarr_folder *folder;
    GMutex lock;            /* guards the table */
    GHashTable *unfinished; /* by name */
    _Atomic int64_t bytes;
};

ht_zarr_shards *ht_zarr_shards_new(const ht_zarr_layout *layout, const ht_zarr_folder *folder)
{
    ht_zarr_shards *shards = g_new0(ht_zarr_shards, 1);
    shards->layout = layout;
    shards->folder = folder;
    shards->unfinished = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_mutex_init(&shards->lock);
    return shards;
}

void ht_zarr_shards_free(ht_zarr_shards *shards)
{
    g_hash_table_unref(shards->unfinished);
    g_mutex_clear(&shards->lock);
    g_free(shards);
}

int64_t ht_zarr_shards_bytes(const ht_zarr_shards *shards)
{
    return shards->bytes;
}

int64_t ht_zarr_index_bytes(const ht_zarr_level *level)
{
    int64_t bytes = 2 * sizeof(uint64_t);
    for (int axis = 0; axis < HT_AXES; axis++)
        bytes *= level->per_shard[axis];
    return bytes + (int64_t)sizeof(uint32_t);
}

/* Finds or starts the shard of a chunk, and sets *number to the chunk's place in its index. */
static shard *find_shard(ht_zarr_shards *self, const ht_zarr_level *level, const int64_t *start,
                         int64_t *number)
{
    g_autoptr(GString) name = g_string_new(NULL);
    int64_t inside = 1; /* of the shard's chunks, those that are not past the array's edge */
    g_string_printf(name, "%d/c", level->number);
    *number = 0;
    for (int i = 0; i < HT_AXES; i++) {
        ht_axis axis = ht_zarr_dimension_order[i];
        int64_t chunk = start[axis] / level->chunk[axis], per_shard = level->per_shard[axis];
        *number = *number * per_shard + chunk % per_shard;
        inside *= MIN(per_shard, ht_zarr_chunks_along(level, axis) - chunk + chunk % per_shard);
        if (self->layout->present[axis])
            g_string_append_printf(name, "/%" PRId64, chunk / per_shard);
    }
    HT_HOLD(&self->lock);
    shard *found = g_hash_table_lookup(self->unfinished, name->str);
    if (found)
        return found;
    found = g_malloc(sizeof *found + ht_zarr_index_bytes(level));
    found->name = g_strdup(name->str);
    atomic_init(&found->missing, inside);
    atomic_init(&found->end, 0);
    memset(found->index, 0xff, ht_zarr_index_bytes(level));
    g_hash_table_insert(self->unfinished, found->name, found);
    return found;
}

static bool finish_shard(ht_zarr_shards *self, const ht_zarr_level *level, shard *full,
                         GError **error)
{
    uint8_t *index = (uint8_t *)full->index;
    int64_t bytes = ht_zarr_index_bytes(level), entries = bytes - (int64_t)sizeof(uint32_t);
    uint32_t sum = GUINT32_TO_LE(ht_crc32c((ht_bytes){index, entries}));
    memcpy(index + entries, &sum, sizeof sum);
    if (!ht_zarr_folder_write(self->folder, full->name, (ht_bytes){index, bytes}, full->end, true,
                              error))
        return false;
    self->bytes += full->end + bytes;
    HT_HOLD(&self->lock);
    g_hash_table_remove(self->unfinished, full->name);
    return true;
}

bool ht_zarr_shards_put(ht_zarr_shards *shards, const ht_zarr_level *level, const int64_t *start,
                        ht_bytes chunk, GError **error)
{
    int64_t number = 0;
    shard *own = find_shard(shards, level, start, &number);
    if (chunk.count) {
        int64_t offset = atomic_fetch_add(&own->end, chunk.count);
        own->index[2 * number] = GUINT64_TO_LE(offset);
        own->index[2 * number + 1] = GUINT64_TO_LE(chunk.count);
        if (!ht_zarr_folder_write(shards->folder, own->name, chunk, offset, false, error))
            return false;
    }
    return atomic_fetch_sub(&own->missing, 1) > 1 || finish_shard(shards, level, own, error);
}
