/* Filling the start of a file quickly from several threads, when its size is known beforehand.
 *
 * A file system takes one write to a file at a time, and spends much of that time finding pages. So
 * a thread allocates the space in advance, while the device starts. On tmpfs, a write that would
 * have to wait goes through a memory mapping instead, which threads can fill at once. On a disk,
 * that is slower than waiting. Both cost tmpfs more work in all than plain writes do, so a machine
 * with few processors allocates only until the first write, and writes through no
 * mapping. Where the system allows, the pages on tmpfs are huge ones. */
#ifndef HT_IO_PREALLOCATION_H
#define HT_IO_PREALLOCATION_H

#include "base/error.h"

typedef struct ht_preallocation ht_preallocation;

/* Starts to allocate the file's first `bytes`. `flushes` is as for ht_write_behind_new. */
ht_preallocation *ht_preallocation_start(int fd, int64_t bytes, bool flushes);
/* Call one of these before the file is closed or cut short. Both free it, and the first fails if
 * bytes that were taken have been lost since. */
bool ht_preallocation_finish(ht_preallocation *self, GError **error);
void ht_preallocation_free(ht_preallocation *self);

/* This is ht_write_queue_put, for any offset in the file. */
bool ht_preallocation_write(ht_preallocation *self, const void *data, int64_t bytes, int64_t offset,
                            GError **error);

#endif
