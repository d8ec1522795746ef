#include "formats/tiff/write_space.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "io/bytes.h"
#include "io/meter.h"

/* A smaller file is not worth a thread, nor a smaller write the calls that mapping takes. */
enum { ALLOCATION_STEP = 8 << 20, LEAST_MAPPED_WRITE = 32 << 10 };

struct ht_write_space {
    int fd;
    int64_t bytes;
    char *mapping;
    _Atomic int64_t allocated;
    atomic_int writers; /* threads that hold the file's lock, or wait for it */
    atomic_bool stopping;
    bool started;
    pthread_t thread;
};

/* A failure is no matter: the write that needs the room reports it. */
static void *allocate(void *user)
{
    ht_write_space *space = user;
    space->writers++;
    while (space->allocated < space->bytes && !space->stopping) {
        int64_t step = MIN(ALLOCATION_STEP, space->bytes - space->allocated);
        if (fallocate(space->fd, 0, space->allocated, step) != 0)
            break;
        space->allocated += step;
    }
    space->writers--;
    return NULL;
}

static bool is_worth_mapping(int fd)
{
    struct statfs system;
    struct rlimit addresses;
    return fstatfs(fd, &system) == 0 && system.f_type == TMPFS_MAGIC &&
           getrlimit(RLIMIT_AS, &addresses) == 0 && addresses.rlim_cur == RLIM_INFINITY;
}

ht_write_space *ht_write_space_new(int fd, int64_t bytes)
{
    ht_write_space *space = g_new0(ht_write_space, 1);
    space->fd = fd;
    space->bytes = bytes;
    if (bytes < ALLOCATION_STEP)
        return space;
    if (is_worth_mapping(fd)) {
        void *mapping = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        space->mapping = mapping == MAP_FAILED ? NULL : mapping;
    }
    space->started = pthread_create(&space->thread, NULL, allocate, space) == 0;
    return space;
}

void ht_write_space_free(ht_write_space *space)
{
    space->stopping = true;
    if (space->started)
        pthread_join(space->thread, NULL);
    if (space->mapping)
        munmap(space->mapping, space->bytes);
    g_free(space);
}

/* Populating first turns what would be a SIGBUS into an error. Mapped pages count as resident, so
 * they are let go of at once. */
static bool put_mapped(ht_write_space *space, const void *data, int64_t bytes, int64_t offset)
{
    double start = ht_now();
    int64_t before = offset % sysconf(_SC_PAGESIZE);
    char *at = space->mapping + offset;
    if (madvise(at - before, before + bytes, MADV_POPULATE_WRITE) != 0)
        return false;
    memcpy(at, data, bytes);
    madvise(at - before, before + bytes, MADV_DONTNEED);
    ht_meter_note(HT_WRITING, start);
    return true;
}

bool ht_write_space_put(ht_write_space *space, const void *data, int64_t bytes, int64_t offset,
                        GError **error)
{
    if (space->mapping && space->writers && bytes >= LEAST_MAPPED_WRITE &&
        offset + bytes <= space->allocated && put_mapped(space, data, bytes, offset))
        return true;
    space->writers++;
    bool written = ht_write_at(space->fd, data, bytes, offset, error);
    space->writers--;
    return written;
}
