/* Sending a file to the disk while it is still being written.
 *
 * Left to itself, the system lets gigabytes gather in its cache first. The disk would then be idle
 * during a job, and the processor during the wait for it afterwards. */
#ifndef HT_IO_WRITE_BEHIND_H
#define HT_IO_WRITE_BEHIND_H

#include "base/error.h"

typedef struct ht_write_behind ht_write_behind;

/* Free it before the file is closed. That waits only for the round that is under way. If the file
 * is to be flushed in the end, `flushes` has that begin now: a disk has a cache of its own. */
ht_write_behind *ht_write_behind_new(int fd, bool flushes);
void ht_write_behind_free(ht_write_behind *self);

/* Sends no more. Fails if a flush has failed, which a later one might not report again. */
bool ht_write_behind_stop(ht_write_behind *self, GError **error);

/* Says that these bytes have been written. It never waits for the disk, and is safe on several
 * threads at once. */
void ht_write_behind_note(ht_write_behind *self, int64_t bytes, int64_t offset);

#endif
