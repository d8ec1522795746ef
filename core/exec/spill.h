/* The temporary file of a spill, as a sink for the sweep that writes it and a source for those that
 * read it. plan/spill.h chooses its shape. */
#ifndef HT_EXEC_SPILL_H
#define HT_EXEC_SPILL_H

#include "graph/graph.h"
#include "io/shared.h"

typedef struct ht_spill {
    ht_sink sink;
    ht_source source;
    const ht_feed *feed;
    int fd;
    char *folder;
    ht_comm *comm;
} ht_spill;

/* With `comm`, it is one file for all ranks. `feed` must outlive it. */
ht_spill *ht_spill_open(const ht_feed *feed, ht_comm *comm, const char *folder, GError **error);
/* Call this between writing and reading. */
bool ht_spill_settle(ht_spill *spill, GError **error);
void ht_spill_free(ht_spill *spill);

#endif
