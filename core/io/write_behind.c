/* A thread of its own asks the system to start writing, because that call waits when the disk's
 * queue is full. Each round covers the span of the bytes that were written since the last. */
#include "io/write_behind.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/lock.h"
#include "io/bytes.h"

enum { ROUND_BYTES = 8 << 20, STEP_BYTES = 16 << 20 };

struct ht_write_behind {
    int fd;
    GMutex lock;
    GCond changed;
    GThread *thread;           /* NULL until there is enough for a round */
    int64_t fresh, start, end; /* the bytes written since the last round began, and their span */
    bool flushes, stopping;
    int failure; /* 0, or the errno of a flush */
};

/* Both are called with the lock, and let go of it meanwhile. */
static void flush(ht_write_behind *self)
{
    g_mutex_unlock(&self->lock);
    const int failure = fdatasync(self->fd) == 0 ? 0 : errno;
    g_mutex_lock(&self->lock);
    self->failure = failure;
}

/* A failure can be ignored here, since the file's flush reports it. */
static void send_span(ht_write_behind *self)
{
    for (int64_t at = self->start, end = self->end; at < end && !self->stopping; at += STEP_BYTES) {
        g_mutex_unlock(&self->lock);
        sync_file_range(self->fd, at, STEP_BYTES, SYNC_FILE_RANGE_WRITE);
        g_mutex_lock(&self->lock);
    }
}

static void *send_rounds(void *user)
{
    ht_write_behind *self = user;
    HT_HOLD(&self->lock);
    while (!self->stopping && !self->failure) {
        if (self->fresh < ROUND_BYTES) {
            g_cond_wait(&self->changed, &self->lock);
            continue;
        }
        self->fresh = 0;
        (self->flushes ? flush : send_span)(self);
    }
    return NULL;
}

ht_write_behind *ht_write_behind_new(int fd, bool flushes)
{
    ht_write_behind *self = g_new0(ht_write_behind, 1);
    self->fd = fd;
    self->flushes = flushes;
    g_mutex_init(&self->lock);
    g_cond_init(&self->changed);
    return self;
}

bool ht_write_behind_stop(ht_write_behind *self, GError **error)
{
    g_mutex_lock(&self->lock);
    self->stopping = true;
    g_cond_signal(&self->changed);
    g_mutex_unlock(&self->lock);
    if (self->thread)
        g_thread_join(g_steal_pointer(&self->thread));
    errno = self->failure;
    return !self->failure || ht_fail_with_errno(error);
}

void ht_write_behind_free(ht_write_behind *self)
{
    ht_write_behind_stop(self, NULL);
    g_cond_clear(&self->changed);
    g_mutex_clear(&self->lock);
    g_free(self);
}

void ht_write_behind_note(ht_write_behind *self, int64_t bytes, int64_t offset)
{
    HT_HOLD(&self->lock);
    self->start = self->fresh ? MIN(self->start, offset) : offset;
    self->end = MAX(self->fresh ? self->end : 0, offset + bytes);
    self->fresh += bytes;
    if (self->fresh < ROUND_BYTES)
        return;
    if (!self->thread)
        self->thread = g_thread_try_new("write behind", send_rounds, self, NULL);
    g_cond_signal(&self->changed);
}
