/* Allocations are cut from large chunks and never freed alone. A chunk of the file gets its disk
 * before it is mapped, so a full disk is an error here and not a signal later. */
#include "host/store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/lock.h"
#include "base/region.h"
#include "io/bytes.h"
#include "io/temp_file.h"

enum { ALIGNMENT = 16, CHUNK_GRAIN = 64 << 10, MEMORY_CHUNK = 1 << 20, FILE_CHUNK = 8 << 20 };
/* The kernel maps up to this much around a page that is touched. */
enum { FAULT_AROUND = 64 << 10 };

typedef struct chunk {
    char *data;
    int64_t bytes;
    bool in_file;
} chunk;

struct ht_store {
    GMutex lock;
    GArray *chunks;
    int64_t left; /* in the last chunk */
    int64_t memory_budget, file_budget, memory_bytes;
    _Atomic int64_t file_bytes, touched;
    const char *folder;
    int fd;
};

ht_store *ht_store_new(int64_t budget, const char *folder)
{
    ht_store *store = g_new(ht_store, 1);
    *store = (ht_store){.chunks = g_array_new(FALSE, FALSE, sizeof(chunk)),
                        .memory_budget = budget - budget / 3,
                        .file_budget = budget / 3,
                        .folder = folder,
                        .fd = -1};
    g_mutex_init(&store->lock);
    return store;
}

void ht_store_free(ht_store *store)
{
    for (guint i = 0; i < store->chunks->len; i++)
        munmap(g_array_index(store->chunks, chunk, i).data,
               g_array_index(store->chunks, chunk, i).bytes);
    if (store->fd >= 0)
        close(store->fd);
    g_array_unref(store->chunks);
    g_mutex_clear(&store->lock);
    g_free(store);
}

static bool grow_file(ht_store *self, int64_t bytes, GError **error)
{
    if (self->fd < 0 && (self->fd = ht_temp_file_open(self->folder, error)) < 0)
        return false;
    int failure = posix_fallocate(self->fd, self->file_bytes, bytes);
    if (failure == ENOSPC || failure == EDQUOT)
        return ht_fail_for_space(error);
    return !failure || ht_fail(error, HT_FAILED, "cannot write it: %s", g_strerror(failure));
}

static bool add_chunk(ht_store *self, int64_t least, GError **error)
{
    chunk fresh = {.bytes = ht_round_up(MAX(least, MEMORY_CHUNK), CHUNK_GRAIN)};
    fresh.in_file = fresh.bytes > self->memory_budget - self->memory_bytes;
    fresh.bytes = MAX(fresh.bytes, fresh.in_file ? FILE_CHUNK : 0);
    if (fresh.in_file && !grow_file(self, fresh.bytes, error))
        return ht_fail_within(error,
                              "a temporary file in %s (the `tmp_dir` option names another folder)",
                              self->folder);
    fresh.data = fresh.in_file ? mmap(NULL, fresh.bytes, PROT_READ | PROT_WRITE, MAP_SHARED,
                                      self->fd, self->file_bytes)
                               : mmap(NULL, fresh.bytes, PROT_READ | PROT_WRITE,
                                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (fresh.data == MAP_FAILED)
        return ht_fail(error, HT_FAILED, "no memory for the notes of a filter: %s",
                       g_strerror(errno));
    if (fresh.in_file)
        self->file_bytes += fresh.bytes;
    else
        self->memory_bytes += fresh.bytes;
    g_array_append_val(self->chunks, fresh);
    self->left = fresh.bytes;
    return true;
}

void *ht_store_allocate(ht_store *store, int64_t bytes, GError **error)
{
    bytes = ht_round_up(CLAMP(bytes, 1, INT64_MAX / 4), ALIGNMENT);
    ht_store_touch(store, bytes);
    HT_HOLD(&store->lock);
    if (bytes > store->left && !add_chunk(store, bytes, error))
        return NULL;
    const chunk *last = &g_array_index(store->chunks, chunk, store->chunks->len - 1);
    store->left -= bytes;
    return last->data + last->bytes - store->left - bytes;
}

/* Dropping the pages of a shared mapping loses nothing: they are read again when next touched. */
void ht_store_touch(ht_store *store, int64_t bytes)
{
    if (!store->file_bytes ||
        atomic_fetch_add(&store->touched, bytes + FAULT_AROUND) < store->file_budget - bytes)
        return;
    HT_HOLD(&store->lock);
    store->touched = 0;
    for (guint i = 0; i < store->chunks->len; i++) {
        const chunk *own = &g_array_index(store->chunks, chunk, i);
        if (own->in_file)
            madvise(own->data, own->bytes, MADV_DONTNEED);
    }
}

int64_t ht_store_resident_bytes(ht_store *store)
{
    HT_HOLD(&store->lock);
    return store->memory_bytes + MIN(store->file_bytes, store->file_budget);
}
