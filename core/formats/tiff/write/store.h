/* Where blocks go. This is all that the threads which write one file have to agree on. */
#ifndef HT_FORMATS_TIFF_WRITE_STORE_H
#define HT_FORMATS_TIFF_WRITE_STORE_H

#include "formats/tiff/write/encoder.h"
#include "formats/tiff/write/layout.h"
#include "io/atomic_file.h"
#include "io/preallocation.h"

typedef struct ht_tiff_place {
    int64_t offset, bytes;
} ht_tiff_place;

typedef struct ht_tiff_store {
    const ht_tiff_layout *layout;
    /* The store does not close these. The spool is a temporary file, or -1. Blocks with no fixed
     * place wait in it until it is known where they go, which is so in a COG and under MPI. */
    int fd, spool;
    ht_preallocation *preallocation;
    _Atomic int64_t end;   /* where the next compressed block goes */
    ht_tiff_place *places; /* by block of the file; untouched where the layout knows them */
    void *held;            /* NULL, or the one block that waits for all the others */
    int64_t held_bytes;
} ht_tiff_store;

bool ht_tiff_store_open(ht_tiff_store *store, const ht_tiff_layout *layout,
                        const ht_atomic_file *file, int spool, GError **error);
void ht_tiff_store_clear(ht_tiff_store *store);

/* It is safe on several threads at once, and takes no lock. */
bool ht_tiff_store_put(ht_tiff_store *store, const ht_tiff_layer *layer, int64_t block,
                       ht_bytes bytes, GError **error);

/* Call this once all blocks have been put. */
bool ht_tiff_store_flush(ht_tiff_store *store, GError **error);

ht_tiff_place ht_tiff_store_find(const ht_tiff_store *store, const ht_tiff_layer *layer,
                                 int64_t block);

/* Copies the blocks from the spool to the output, and notes their new places, and those of the
 * other ranks' blocks. */
bool ht_tiff_store_unspool(ht_tiff_store *store, GError **error);

/* Returns the text that follows a COG's header, to tell GDAL how its blocks are ordered and
 * framed. */
char *ht_tiff_cog_preamble(const ht_tiff_layout *layout, bool with_masks);

#endif
