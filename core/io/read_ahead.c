/* One thread sends the ranges to /dev/null, which fills the cache in large pages and copies
 * nothing. POSIX_FADV_WILLNEED takes small pages, and costs as much time as it saves. The thread
 * opens each file for itself, so that the system sees one orderly reader. */
#include "io/read_ahead.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/lock.h"
#include "base/machine.h"

enum { SMALLEST_FILE = 8 << 20, MOST_REACH = 512 << 20, PROBES = 4 };
/* Ranges that lie closer than the gap are read as one. */
enum { STEP_BYTES = 2 << 20, GAP_BYTES = 64 << 10 };

typedef struct wish {
    char *path; /* an interned GRefString */
    int64_t start, end;
} wish;

struct ht_read_ahead {
    GMutex lock;
    GCond changed;
    GQueue wishes;
    GThread *thread; /* NULL until the first wish */
    bool stopping;
};

/* A file system that cannot say, such as NFS, is taken to be slow. */
static bool seems_cached(int fd, int64_t size)
{
    char byte = 0;
    for (int i = 0; i < PROBES; i++)
        if (preadv2(fd, &(struct iovec){&byte, 1}, 1, size / (2L * PROBES) * (2 * i + 1),
                    RWF_NOWAIT) < 0)
            return ht_file_is_in_memory(fd);
    return true;
}

/* The system's cache counts against a container's memory, and what it drops is read twice. */
int64_t ht_read_ahead_reach(int fd, int64_t size)
{
    if (size < SMALLEST_FILE || seems_cached(fd, size))
        return 0;
    return MIN(ht_machine_allowance()->pixel_memory / 4, MOST_REACH);
}

static void free_wish(void *data)
{
    g_ref_string_release(((wish *)data)->path);
    g_free(data);
}

/* Waits for a wish, and takes its first step. Returns false when the thread is to stop. */
static bool take_step(ht_read_ahead *self, wish *step)
{
    HT_HOLD(&self->lock);
    while (!self->stopping && !self->wishes.length)
        g_cond_wait(&self->changed, &self->lock);
    if (self->stopping)
        return false;
    wish *first = g_queue_peek_head(&self->wishes);
    *step = (wish){g_ref_string_acquire(first->path), first->start,
                   MIN(first->start + STEP_BYTES, first->end)};
    if ((first->start = step->end) == first->end)
        free_wish(g_queue_pop_head(&self->wishes));
    return true;
}

static void *fetch_wishes(void *user)
{
    const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    g_autoptr(GRefString) opened = NULL;
    int fd = -1;
    for (wish step; take_step(user, &step);) {
        if (step.path != opened) {
            if (fd >= 0)
                close(fd);
            fd = open(step.path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
            posix_fadvise(fd, 0, 0, POSIX_FADV_SEQUENTIAL);
        }
        g_clear_pointer(&opened, g_ref_string_release);
        opened = step.path;
        sendfile(nowhere, fd, &(off_t){step.start}, step.end - step.start);
    }
    if (fd >= 0)
        close(fd);
    if (nowhere >= 0)
        close(nowhere);
    return NULL;
}

ht_read_ahead *ht_read_ahead_new(void)
{
    ht_read_ahead *self = g_new0(ht_read_ahead, 1);
    g_mutex_init(&self->lock);
    g_cond_init(&self->changed);
    return self;
}

void ht_read_ahead_free(ht_read_ahead *self)
{
    g_mutex_lock(&self->lock);
    self->stopping = true;
    g_cond_signal(&self->changed);
    g_mutex_unlock(&self->lock);
    if (self->thread)
        g_thread_join(self->thread);
    g_queue_clear_full(&self->wishes, free_wish);
    g_cond_clear(&self->changed);
    g_mutex_clear(&self->lock);
    g_free(self);
}

void ht_read_ahead_want(ht_read_ahead *self, const char *path, const ht_byte_range *ranges,
                        int count)
{
    g_autoptr(GRefString) name = g_ref_string_new_intern(path);
    HT_HOLD(&self->lock);
    if (!self->thread && !(self->thread = g_thread_try_new("read ahead", fetch_wishes, self, NULL)))
        return;
    for (const ht_byte_range *range = ranges; range < ranges + count; range++) {
        const int64_t start = range->offset, end = start + range->bytes;
        wish *last = g_queue_peek_tail(&self->wishes);
        if (last && last->path == name && start >= last->start && start - last->end <= GAP_BYTES)
            last->end = MAX(last->end, end);
        else
            g_queue_push_tail(
                &self->wishes,
                g_memdup2(&(wish){g_ref_string_acquire(name), start, end}, sizeof(wish)));
    }
    g_cond_signal(&self->changed);
}
