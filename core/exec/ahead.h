/* Tells slow sources, such as files on a server, what a sweep's next tiles will read. */
#ifndef HT_EXEC_AHEAD_H
#define HT_EXEC_AHEAD_H

#include "exec/worker.h"

typedef struct ht_ahead ht_ahead;

/* Gives the sweep's tile with this index. It is called by one thread at a time, in rising order. */
typedef ht_region ht_tile_finder(void *user, int64_t index);

/* Returns NULL if none of the sweep's sources has `expect`. The other calls take NULL too. */
ht_ahead *ht_ahead_new(const ht_dispatch *dispatch, int64_t tile_count, ht_tile_finder *find,
                       void *user);
void ht_ahead_free(ht_ahead *ahead);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ht_ahead, ht_ahead_free)

/* A worker calls this before it reads the tile with this index. Safe on several threads at once. */
void ht_ahead_advance(ht_ahead *ahead, int64_t index);

#endif
