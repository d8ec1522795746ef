/* An image that one sweep writes to a nameless file, in raw blocks, and later ones read. */
#ifndef HT_EXEC_SPILL_H
#define HT_EXEC_SPILL_H

#include "graph/graph.h"
#include "io/comm.h"

typedef struct ht_spill {
    ht_sink sink;
    ht_source source;
    ht_feed feed;
    int64_t bytes;
    int fd;
    char *folder;
    ht_comm *comm;
} ht_spill;

/* It has no file until it is opened. */
ht_spill *ht_spill_new(const ht_image *image, ht_type type, bool planar);
/* One for an ht_statistics.table, of which a tile reads a few rows. */
ht_spill *ht_spill_new_table(const ht_image *image);
/* With a comm, it is one file for all ranks. */
bool ht_spill_open(ht_spill *spill, ht_comm *comm, const char *folder, GError **error);
/* Call between writing and reading. */
bool ht_spill_settle(ht_spill *spill, GError **error);
void ht_spill_free(ht_spill *spill);

#endif
