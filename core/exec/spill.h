/* A spill's temporary file or, if it is resident, its buffer on a device. It is a sink for the
 * sweep that writes it and a source for those that read it. plan/spill.h chooses its shape. */
#ifndef HT_EXEC_SPILL_H
#define HT_EXEC_SPILL_H

#include <stdatomic.h>

#include "device/device.h"
#include "graph/graph.h"
#include "io/shared.h"

typedef struct ht_spill {
    ht_sink sink;
    ht_source source;
    const ht_feed *feed;
    int fd;
    char *folder;
    ht_comm *comm;

    /* For a resident spill. Two queues may not change a buffer at once, so whoever writes to it, or
     * uses `queue`, holds the lock until that is finished. */
    ht_memory *buffer;
    ht_queue *queue;
    GMutex lock;
    atomic_bool may_be_invalid; /* no host sees its samples, so this stands in for a scan */
} ht_spill;

/* With `comm`, it is one file for all ranks. `feed` must outlive it. */
ht_spill *ht_spill_open(const ht_feed *feed, ht_comm *comm, const char *folder, GError **error);

/* Frees `used`, which is NULL or resident on that device, and takes its buffer if that suits. */
ht_spill *ht_spill_open_resident(const ht_feed *feed, ht_device *device, ht_spill *used,
                                 GError **error);
/* Call this between writing and reading. */
bool ht_spill_settle(ht_spill *spill, GError **error);
void ht_spill_free(ht_spill *spill);

#endif
