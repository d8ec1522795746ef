/* The thread calls fallocate in steps, so that writes get their turn and it can be stopped. Only
 * the part that it has reached is written through the mapping. */
#include "io/preallocation.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/machine.h"
#include "io/bytes.h"
#include "io/huge_pages.h"
#include "io/meter.h"
#include "io/write_behind.h"
#include "io/write_queue.h"

/* A smaller file is not worth a thread, nor a smaller write the calls that mapping takes. */
enum { ALLOCATION_STEP = 8 << 20, LEAST_MAPPED_WRITE = 32 << 10 };
/* Fewer threads than this seldom wait for each other's writes. */
enum { CROWD = 4 };

struct ht_preallocation {
    int fd;
    int64_t bytes;
    char *mapping;
    _Atomic int64_t allocated;
    atomic_int writers; /* threads that hold the file's lock, or wait for it */
    atomic_bool stopping;
    bool started, stops_at_first_write;
    ht_write_behind *behind; /* NULL on tmpfs */
    ht_huge_pages *pages;    /* NULL on a disk */
    ht_write_queue *queue;
    pthread_t thread;
};

/* A failure can be ignored, since the write that needs the room will report it. */
static void *allocate(void *user)
{
    ht_preallocation *self = user;
    self->writers++;
    while (self->allocated < self->bytes && !self->stopping) {
        int64_t step = MIN(ALLOCATION_STEP, self->bytes - self->allocated);
        ht_huge_pages_claim(self->pages, step, self->allocated);
        if (fallocate(self->fd, 0, self->allocated, step) != 0)
            break;
        self->allocated += step;
    }
    self->writers--;
    return NULL;
}

static bool has_addresses_to_spare(void)
{
    struct rlimit addresses;
    return getrlimit(RLIMIT_AS, &addresses) == 0 && addresses.rlim_cur == RLIM_INFINITY;
}

static bool write_now(void *user, const void *data, int64_t bytes, int64_t offset, GError **error)
{
    ht_preallocation *self = user;
    self->writers++;
    bool written = ht_write_at(self->fd, data, bytes, offset, error);
    self->writers--;
    if (self->behind)
        ht_write_behind_note(self->behind, bytes, offset);
    return written;
}

ht_preallocation *ht_preallocation_start(int fd, int64_t bytes, bool flushes)
{
    ht_preallocation *self = g_new0(ht_preallocation, 1);
    self->fd = fd;
    self->bytes = bytes;
    self->queue = ht_write_queue_new(write_now, self);
    const bool in_memory = ht_file_is_in_memory(fd);
    self->behind = in_memory ? NULL : ht_write_behind_new(fd, flushes);
    if (bytes < ALLOCATION_STEP)
        return self;
    self->stops_at_first_write = in_memory && ht_machine_processors() < CROWD;
    if (in_memory && has_addresses_to_spare())
        self->pages = ht_huge_pages_new(fd, bytes);
    if (in_memory && !self->stops_at_first_write && has_addresses_to_spare()) {
        void *mapping = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        self->mapping = mapping == MAP_FAILED ? NULL : mapping;
    }
    self->started = pthread_create(&self->thread, NULL, allocate, self) == 0;
    return self;
}

bool ht_preallocation_finish(ht_preallocation *self, GError **error)
{
    const bool is_sound = !self->behind || ht_write_behind_stop(self->behind, error);
    ht_preallocation_free(self);
    return is_sound;
}

void ht_preallocation_free(ht_preallocation *self)
{
    self->stopping = true;
    if (self->started)
        pthread_join(self->thread, NULL);
    if (self->mapping)
        munmap(self->mapping, self->bytes);
    g_clear_pointer(&self->behind, ht_write_behind_free);
    g_clear_pointer(&self->pages, ht_huge_pages_free);
    ht_write_queue_free(self->queue);
    g_free(self);
}

/* Populating first turns what would be a SIGBUS into an error. Mapped pages count as resident, so
 * they are let go of at once. */
static bool put_mapped(ht_preallocation *self, const void *data, int64_t bytes, int64_t offset)
{
    double start = ht_now();
    int64_t before = offset % sysconf(_SC_PAGESIZE);
    char *at = self->mapping + offset;
    if (madvise(at - before, before + bytes, MADV_POPULATE_WRITE) != 0)
        return false;
    memcpy(at, data, bytes);
    madvise(at - before, before + bytes, MADV_DONTNEED);
    ht_meter_note(HT_WRITING, start);
    return true;
}

bool ht_preallocation_write(ht_preallocation *self, const void *data, int64_t bytes, int64_t offset,
                            GError **error)
{
    if (self->mapping && self->writers && bytes >= LEAST_MAPPED_WRITE &&
        offset + bytes <= self->allocated && put_mapped(self, data, bytes, offset))
        return true;
    if (self->stops_at_first_write)
        self->stopping = true;
    ht_huge_pages_claim(self->pages, bytes, offset);
    return ht_write_queue_put(self->queue, data, bytes, offset, error);
}
