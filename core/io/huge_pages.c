/* Linux 6.1 and later make such a page on request, through a mapping of the file. That is slow
 * where memory must first be compacted, or fetched from the host of a virtual machine. So this
 * gives up after a few requests in a row that fail, or that take longer than small pages would. */
#include "io/huge_pages.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "base/region.h"
#include "io/meter.h"

#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25 /* glibc names it from 2.37 on. */
#endif

enum { PAGE_BYTES = 2 << 20, SLOW_MICROSECONDS = 1000, MOST_LETDOWNS = 4 };

struct ht_huge_pages {
    int fd;
    int64_t count;
    char *reserved, *mapping; /* the second is aligned within the first */
    atomic_int letdowns;
    atomic_bool claimed[];
};

ht_huge_pages *ht_huge_pages_new(int fd, int64_t bytes)
{
    const int64_t count = bytes / PAGE_BYTES;
    char *reserved = mmap(NULL, (count + 1) * PAGE_BYTES, PROT_NONE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (reserved == MAP_FAILED)
        return NULL;
    ht_huge_pages *self = g_malloc0(sizeof *self + count * sizeof *self->claimed);
    self->fd = fd;
    self->count = count;
    self->reserved = reserved;
    self->mapping = mmap(reserved + -(uintptr_t)reserved % PAGE_BYTES, count * PAGE_BYTES,
                         PROT_READ, MAP_SHARED | MAP_FIXED, fd, 0);
    if (self->mapping == MAP_FAILED)
        g_clear_pointer(&self, ht_huge_pages_free);
    return self;
}

void ht_huge_pages_free(ht_huge_pages *self)
{
    munmap(self->reserved, (self->count + 1) * PAGE_BYTES);
    g_free(self);
}

/* The system wants a small page to start from. A mapped page would count as resident. */
static bool make_page(const ht_huge_pages *self, int64_t page)
{
    const double start = ht_now();
    char *at = self->mapping + page * PAGE_BYTES;
    const bool made = fallocate(self->fd, 0, (page + 1) * PAGE_BYTES - 1, 1) == 0 &&
                      madvise(at, PAGE_BYTES, MADV_COLLAPSE) == 0;
    madvise(at, PAGE_BYTES, MADV_DONTNEED);
    ht_meter_note(HT_WRITING, start);
    return made && ht_now() - start < SLOW_MICROSECONDS;
}

void ht_huge_pages_claim(ht_huge_pages *self, int64_t bytes, int64_t offset)
{
    if (!self)
        return;
    /* A request fails if another thread writes to the page meanwhile, so this keeps one ahead. */
    const int64_t end = MIN(ht_ceil_div(offset + bytes, PAGE_BYTES) + 1, self->count);
    for (int64_t page = offset / PAGE_BYTES; page < end && self->letdowns < MOST_LETDOWNS; page++) {
        if (self->claimed[page] || atomic_exchange(&self->claimed[page], true))
            continue;
        if (make_page(self, page))
            self->letdowns = 0;
        else
            self->letdowns++;
    }
}
