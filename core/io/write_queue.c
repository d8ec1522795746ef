/* The queue is short. A thread that finds it full writes for itself, and waits as it would have. */
#include "io/write_queue.h"

#include <string.h>

#include "base/lock.h"

enum { MOST_QUEUED_BYTES = 1 << 20 };

typedef struct parcel {
    int64_t bytes, offset;
    char data[];
} parcel;

struct ht_write_queue {
    ht_writing *write;
    void *user;
    GMutex lock;
    GQueue parcels;
    int64_t queued_bytes;
    int writers; /* each empties the queue before it leaves */
};

ht_write_queue *ht_write_queue_new(ht_writing *write, void *user)
{
    ht_write_queue *self = g_new0(ht_write_queue, 1);
    self->write = write;
    self->user = user;
    g_mutex_init(&self->lock);
    return self;
}

void ht_write_queue_free(ht_write_queue *self)
{
    g_mutex_clear(&self->lock);
    g_free(self);
}

/* Returns false if the caller has become a writer instead. */
static bool leave_copy(ht_write_queue *self, const void *data, int64_t bytes, int64_t offset)
{
    HT_HOLD(&self->lock);
    const bool fits = self->writers && self->queued_bytes + bytes <= MOST_QUEUED_BYTES;
    parcel *copy = fits ? g_try_malloc(sizeof *copy + bytes) : NULL;
    if (!copy) {
        self->writers++;
        return false;
    }
    *copy = (parcel){bytes, offset};
    memcpy(copy->data, data, bytes);
    self->queued_bytes += bytes;
    g_queue_push_tail(&self->parcels, copy);
    return true;
}

/* Returns NULL once the caller is no longer a writer. */
static parcel *take_next(ht_write_queue *self)
{
    HT_HOLD(&self->lock);
    parcel *next = g_queue_pop_head(&self->parcels);
    if (next)
        self->queued_bytes -= next->bytes;
    else
        self->writers--;
    return next;
}

bool ht_write_queue_put(ht_write_queue *self, const void *data, int64_t bytes, int64_t offset,
                        GError **error)
{
    if (leave_copy(self, data, bytes, offset))
        return true;
    bool written = self->write(self->user, data, bytes, offset, error);
    for (parcel *next; (next = take_next(self)); g_free(next))
        written = written && self->write(self->user, next->data, next->bytes, next->offset, error);
    return written;
}
