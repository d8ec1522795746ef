/* io/remote.h keeps what it has fetched of a file while any handle on that file is open, and bounds
 * the memory of all that. So this only holds handles, and a read opens one more of its own. */
#include "formats/zarr/read/ahead.h"

#include "base/lock.h"
#include "io/remote.h"

/* Past this many files, the handles are closed and the table starts again. Only shards and chunks
 * that were announced in vain pile up. */
enum { MOST_HANDLES = 4096 };

struct ht_zarr_ahead {
    GMutex lock;
    GHashTable *handles; /* by URL */
};

ht_zarr_ahead *ht_zarr_ahead_new(void)
{
    ht_zarr_ahead *ahead = g_new0(ht_zarr_ahead, 1);
    ahead->handles =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)ht_remote_close);
    g_mutex_init(&ahead->lock);
    return ahead;
}

void ht_zarr_ahead_free(ht_zarr_ahead *ahead)
{
    g_hash_table_unref(ahead->handles);
    g_mutex_clear(&ahead->lock);
    g_free(ahead);
}

/* Takes over the handle. */
static void hold(ht_zarr_ahead *self, const char *url, ht_remote *handle)
{
    HT_HOLD(&self->lock);
    if (g_hash_table_size(self->handles) >= MOST_HANDLES)
        g_hash_table_remove_all(self->handles);
    g_hash_table_insert(self->handles, g_strdup(url), handle);
}

void ht_zarr_ahead_want_file(ht_zarr_ahead *ahead, const char *url, int64_t bytes)
{
    ht_remote *handle = ht_remote_new(url);
    ht_remote_start(handle, bytes);
    hold(ahead, url, handle);
}

void ht_zarr_ahead_want_range(ht_zarr_ahead *ahead, const char *url, int64_t offset, int64_t bytes)
{
    /* The first handle is held even if the file fails, so that the server is asked only once. */
    hold(ahead, url, ht_remote_new(url));
    g_autoptr(ht_remote) opened = ht_remote_open(url, NULL, NULL);
    if (opened)
        ht_remote_expect(opened, &(ht_byte_range){offset, bytes}, 1);
}

/* Returns NULL unless the file is held. */
static ht_remote *another_handle(ht_zarr_ahead *self, const char *path, bool is_last)
{
    HT_HOLD(&self->lock);
    ht_remote *handle = g_hash_table_contains(self->handles, path) ? ht_remote_new(path) : NULL;
    if (is_last)
        g_hash_table_remove(self->handles, path);
    return handle;
}

bool ht_zarr_ahead_open(ht_zarr_ahead *ahead, ht_zarr_range *range, const char *path,
                        int64_t offset, int64_t bytes, bool is_last, GError **error)
{
    g_autoptr(ht_remote) held = another_handle(ahead, path, is_last);
    if (!held)
        return ht_zarr_range_open(range, path, offset, bytes, error);
    g_autoptr(ht_remote) opened = ht_remote_open(path, &range->absent, error);
    if (range->absent)
        g_clear_error(error);
    if (!opened)
        return range->absent;
    range->bytes = CLAMP(ht_remote_size(opened) - offset, 0, bytes);
    void *data = g_try_malloc(range->bytes + 1);
    if (!data)
        return ht_codec_fail_for_memory(error);
    range->loaded = g_bytes_new_take(data, range->bytes);
    return ht_remote_read(opened, data, range->bytes, offset, error);
}
