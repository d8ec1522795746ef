/* Bringing parts of local files into the system's cache before they are read.
 *
 * The system's own read-ahead is short, and loses track when threads read tiles out of turn. Each
 * worker would then wait for the disk, and longest while the disk is busy with an output. */
#ifndef HT_IO_READ_AHEAD_H
#define HT_IO_READ_AHEAD_H

#include "io/bytes.h"

typedef struct ht_read_ahead ht_read_ahead;

/* How many bytes ahead of its readers an open file of this size is worth fetching. That is 0 if the
 * file is small, or seems to be in memory already. */
int64_t ht_read_ahead_reach(int fd, int64_t size);

ht_read_ahead *ht_read_ahead_new(void);
/* Drops the ranges that are left, and waits only for the read that is under way. */
void ht_read_ahead_free(ht_read_ahead *self);

/* Says that these ranges will soon be read, after those that were named before. It never waits for
 * the disk, and leaves any failure for the real read to find. */
void ht_read_ahead_want(ht_read_ahead *self, const char *path, const ht_byte_range *ranges,
                        int count);

#endif
