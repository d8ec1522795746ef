/* The least recently used blocks are dropped first. A thread that finds another decoding a block
 * that it needs goes on to its other blocks, and waits for that one last. For read-ahead, the
 * cache also knows which blocks have been announced to their sources, and announces each once. */
#include "io/cache.h"

#include <string.h>

#include "base/lock.h"
#include "base/type.h"
#include "io/read_ahead.h"
#include "io/remote.h"

typedef struct block_key {
    const ht_source *source;
    int64_t start[HT_AXES];
} block_key;

typedef struct block {
    block_key key;
    ht_view view;
    int64_t bytes;
    int users;
    bool ready;
    GList link; /* in `idle`, while it has no users */
} block;

/* A column of streamed blocks. Its key starts at row 0. */
typedef struct stream {
    block_key key;
    int64_t next_row; /* of the first block that no thread has read yet */
    bool busy;
} stream;

/* Blocks that lie side by side along x. */
typedef struct block_run {
    const ht_source *source;
    ht_region region;
} block_run;

struct ht_cache {
    GMutex lock;
    GCond changed;
    GHashTable *blocks, *streams;
    GQueue idle; /* the least recently used first */
    int64_t bytes, capacity;

    GHashTable *expected; /* of block_key */
    double expected_share;
    GArray *unannounced; /* of block_run */
    ht_read_ahead *disks;
};

static guint hash_key(const void *pointer)
{
    const block_key *key = pointer;
    uint64_t hash = (uintptr_t)key->source;
    for (int axis = 0; axis < HT_AXES; axis++)
        hash = (hash + (uint64_t)key->start[axis]) * 0x9e3779b97f4a7c15U;
    return (guint)(hash >> 32);
}

static gboolean same_key(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(block_key)) == 0;
}

static void free_block(void *pointer)
{
    g_free(((block *)pointer)->view.data);
    g_free(pointer);
}

ht_cache *ht_cache_new(int64_t bytes)
{
    ht_cache *cache = g_new0(ht_cache, 1);
    g_mutex_init(&cache->lock);
    g_cond_init(&cache->changed);
    cache->blocks = g_hash_table_new_full(hash_key, same_key, free_block, NULL);
    cache->streams = g_hash_table_new_full(hash_key, same_key, g_free, NULL);
    cache->capacity = bytes;
    cache->expected = g_hash_table_new_full(hash_key, same_key, g_free, NULL);
    cache->unannounced = g_array_new(FALSE, FALSE, sizeof(block_run));
    cache->disks = ht_read_ahead_new();
    return cache;
}

void ht_cache_free(ht_cache *cache)
{
    g_hash_table_unref(cache->blocks);
    g_hash_table_unref(cache->streams);
    g_hash_table_unref(cache->expected);
    g_array_unref(cache->unannounced);
    ht_read_ahead_free(cache->disks);
    g_cond_clear(&cache->changed);
    g_mutex_clear(&cache->lock);
    g_free(cache);
}

static ht_region region_at(const block_key *key)
{
    const ht_blocking *blocking = &key->source->blocking;
    ht_region region;
    for (int axis = 0; axis < HT_AXES; axis++) {
        region.start[axis] = key->start[axis];
        region.end[axis] =
            key->start[axis] + ht_block_extent(blocking, axis, key->source->whole.end[HT_BAND]);
    }
    return region;
}

/* Makes room for `bytes`. Returns memory of that size if it comes by some: it is already mapped. */
static void *evict(ht_cache *cache, int64_t bytes)
{
    void *data = NULL;
    while (cache->bytes + bytes > cache->capacity && cache->idle.head) {
        block *oldest = g_queue_pop_head_link(&cache->idle)->data;
        if (!data && oldest->bytes == bytes)
            data = g_steal_pointer(&oldest->view.data);
        cache->bytes -= oldest->bytes;
        g_hash_table_remove(cache->blocks, oldest);
    }
    return data;
}

static void release(ht_cache *cache, block *used)
{
    if (--used->users == 0)
        g_queue_push_tail_link(&cache->idle, &used->link);
}

/* Called with the lock, which it lets go of while it reads. The block has one user. */
static block *read_block(ht_cache *cache, const block_key *key, GError **error)
{
    ht_region region = region_at(key);
    int64_t bytes = ht_region_samples(&region) * ht_facts(key->source->type)->bytes;
    void *data = evict(cache, bytes);
    block *fresh = g_new(block, 1);
    *fresh = (block){.key = *key, .bytes = bytes, .users = 1, .link.data = fresh};
    g_hash_table_add(cache->blocks, fresh);
    cache->bytes += bytes;
    if (g_hash_table_remove(cache->expected, key))
        cache->expected_share -= (double)bytes / (double)key->source->reach;

    g_mutex_unlock(&cache->lock);
    fresh->view = ht_view_dense(data ? data : g_try_malloc(bytes), key->source->type, &region,
                                key->source->blocking.planar);
    bool read = fresh->view.data ? key->source->read(key->source, &fresh->view, error)
                                 : ht_fail(error, HT_FAILED,
                                           "out of memory for a block; lower the `memory` option");
    g_mutex_lock(&cache->lock);

    g_cond_broadcast(&cache->changed);
    fresh->ready = read;
    if (read)
        return fresh;
    cache->bytes -= bytes;
    g_hash_table_remove(cache->blocks, fresh);
    return NULL;
}

static stream *find_stream(ht_cache *cache, block_key key)
{
    key.start[HT_Y] = 0;
    stream *found = g_hash_table_lookup(cache->streams, &key);
    if (!found) {
        found = g_memdup2(&(stream){.key = key}, sizeof *found);
        g_hash_table_add(cache->streams, found);
    }
    return found;
}

/* A thread that is ahead keeps the blocks that it passes, since those behind it will want them. */
static block *read_streamed(ht_cache *cache, stream *from, const block_key *key, GError **error)
{
    block_key next = *key;
    block *last = NULL;
    from->busy = true;
    for (next.start[HT_Y] = MIN(from->next_row, key->start[HT_Y]);
         next.start[HT_Y] <= key->start[HT_Y]; next.start[HT_Y] += key->source->blocking.height) {
        if (last)
            release(cache, last);
        if (!(last = read_block(cache, &next, error)))
            break;
    }
    from->next_row = MAX(from->next_row, next.start[HT_Y]);
    from->busy = false;
    return last;
}

/* Called with the lock. Without `wait`, *found is NULL for a block that another thread is busy on.
 */
static bool acquire(ht_cache *cache, const block_key *key, bool wait, block **found, GError **error)
{
    bool streamed = key->source->blocking.access == HT_ACCESS_STREAMED;
    for (;; g_cond_wait(&cache->changed, &cache->lock)) {
        *found = g_hash_table_lookup(cache->blocks, key);
        if (*found && (*found)->ready) {
            if ((*found)->users++ == 0)
                g_queue_unlink(&cache->idle, &(*found)->link);
            return true;
        }
        stream *from = streamed ? find_stream(cache, *key) : NULL;
        if (!*found && !(from && from->busy)) {
            *found = from ? read_streamed(cache, from, key, error) : read_block(cache, key, error);
            return *found != NULL;
        }
        if (!wait) {
            *found = NULL;
            return true;
        }
    }
}

/* Without `put_off`, waits for a block that another thread is reading. */
static bool copy_block(ht_cache *cache, const block_key *key, const ht_view *view, GArray *put_off,
                       GError **error)
{
    block *found;
    g_mutex_lock(&cache->lock);
    bool fine = acquire(cache, key, !put_off, &found, error);
    g_mutex_unlock(&cache->lock);
    if (!found) {
        if (fine)
            g_array_append_vals(put_off, key, 1);
        return fine;
    }
    ht_view_copy(view, &found->view);
    g_mutex_lock(&cache->lock);
    release(cache, found);
    g_mutex_unlock(&cache->lock);
    return true;
}

/* Steps to the next block that `region` touches, and returns false after the last. */
static bool advance(block_key *key, const block_key *first, const ht_region *region)
{
    static const ht_axis order[] = {HT_X, HT_Y, HT_BAND, HT_Z, HT_T};
    ht_region current = region_at(key);
    for (int i = 0; i < HT_AXES; i++) {
        ht_axis axis = order[i];
        bool more = current.end[axis] < region->end[axis];
        key->start[axis] = more ? current.end[axis] : first->start[axis];
        if (more)
            return true;
    }
    return false;
}

static block_key first_key(const ht_source *source, const ht_region *region)
{
    block_key first = {.source = source};
    for (int axis = 0; axis < HT_AXES; axis++) {
        int64_t size = ht_block_extent(&source->blocking, axis, source->whole.end[HT_BAND]);
        first.start[axis] = region->start[axis] - region->start[axis] % size;
    }
    return first;
}

static bool fetch_part(void *cache, const ht_source *source, const ht_view *view, GError **error)
{
    return ht_cache_fetch(cache, source, view, error);
}

static void expect_part(void *cache, const ht_source *source, const ht_region *region)
{
    ht_cache_expect(cache, source, region);
}

static ht_fetcher fetcher_of(ht_cache *cache)
{
    return (ht_fetcher){fetch_part, cache, expect_part, cache->disks};
}

/* A tile that is thin and many planes deep would need a block of each plane in the cache. */
static bool fetch_rows(const ht_source *source, const ht_view *view, GError **error)
{
    const block_key first = first_key(source, &view->region);
    ht_region most = region_at(&first);
    most.end[HT_Y] = most.start[HT_Y] + ht_extent(&view->region, HT_Y);
    g_autofree void *data = g_malloc(ht_region_samples(&most) * ht_facts(source->type)->bytes);
    block_key key = first;
    do {
        ht_region rows = region_at(&key);
        rows.start[HT_Y] = MAX(rows.start[HT_Y], view->region.start[HT_Y]);
        rows.end[HT_Y] = MIN(rows.end[HT_Y], view->region.end[HT_Y]);
        const ht_view part = ht_view_dense(data, source->type, &rows, source->blocking.planar);
        if (!source->read(source, &part, error))
            return false;
        ht_view_copy(view, &part);
    } while (advance(&key, &first, &view->region));
    return true;
}

bool ht_cache_fetch(ht_cache *cache, const ht_source *source, const ht_view *view, GError **error)
{
    const ht_fetcher parts = fetcher_of(cache);
    if (source->assemble)
        return source->assemble(source, view, &parts, error);
    if (ht_reads_rows_alone(&source->blocking, ht_extent(&view->region, HT_Y)))
        return fetch_rows(source, view, error);
    const block_key first = first_key(source, &view->region);
    g_autoptr(GArray) put_off = g_array_new(FALSE, FALSE, sizeof(block_key));
    block_key key = first;
    do {
        if (!copy_block(cache, &key, view, put_off, error))
            return false;
    } while (advance(&key, &first, &view->region));
    for (guint i = 0; i < put_off->len; i++)
        if (!copy_block(cache, &g_array_index(put_off, block_key, i), view, NULL, error))
            return false;
    return true;
}

/* ---- Read-ahead ---- */

/* A block's left neighbour came with the same tile or the one before, so the search is short. */
static void add_to_runs(GArray *runs, const ht_source *source, const ht_region *region)
{
    enum { MOST_SEARCHED = 256 };
    for (guint back = 1; back <= MIN(runs->len, MOST_SEARCHED); back++) {
        block_run *run = &g_array_index(runs, block_run, runs->len - back);
        bool adjoins = run->source == source && run->region.end[HT_X] == region->start[HT_X];
        for (int axis = HT_Y; axis < HT_AXES && adjoins; axis++)
            adjoins = run->region.start[axis] == region->start[axis];
        if (adjoins) {
            run->region.end[HT_X] = region->end[HT_X];
            return;
        }
    }
    g_array_append_vals(runs, &(block_run){source, *region}, 1);
}

void ht_cache_expect(ht_cache *cache, const ht_source *source, const ht_region *region)
{
    const ht_region inside = ht_region_intersect(region, &source->whole);
    const ht_fetcher parts = fetcher_of(cache);
    if (!source->expect || ht_region_is_empty(&inside))
        return;
    if (source->assemble) {
        source->expect(source, &inside, &parts);
        return;
    }
    if (ht_reads_rows_alone(&source->blocking, ht_extent(&inside, HT_Y)))
        return;
    HT_HOLD(&cache->lock);
    const block_key first = first_key(source, &inside);
    block_key key = first;
    do {
        if (g_hash_table_contains(cache->blocks, &key) ||
            g_hash_table_contains(cache->expected, &key))
            continue;
        const ht_region own = region_at(&key);
        g_hash_table_add(cache->expected, g_memdup2(&key, sizeof key));
        const int64_t bytes = ht_region_samples(&own) * ht_facts(source->type)->bytes;
        cache->expected_share += (double)bytes / (double)source->reach;
        add_to_runs(cache->unannounced, source, &own);
    } while (advance(&key, &first, &inside));
}

void ht_cache_announce(ht_cache *cache)
{
    const ht_fetcher parts = fetcher_of(cache);
    for (guint i = 0; i < cache->unannounced->len; i++) {
        const block_run *run = &g_array_index(cache->unannounced, block_run, i);
        run->source->expect(run->source, &run->region, &parts);
    }
    g_array_set_size(cache->unannounced, 0);
    ht_remote_send();
}

double ht_cache_expected_share(ht_cache *cache)
{
    HT_HOLD(&cache->lock);
    return cache->expected_share;
}
