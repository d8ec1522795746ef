/* Where blocks go. This is all that the threads which write one file have to agree on. */
#ifndef HT_TIFF_WRITE_STORE_H
#define HT_TIFF_WRITE_STORE_H

#include "tiff/write_codec.h"
#include "tiff/write_layout.h"
#include "tiff/write_space.h"

typedef struct ht_write_place {
    int64_t offset, bytes;
} ht_write_place;

typedef struct ht_write_store {
    const ht_write_layout *layout;
    int fd; /* the output, or a COG's spill; not the store's to close */
    ht_write_space *space;
    _Atomic int64_t end;    /* where the next compressed block goes */
    ht_write_place *places; /* by block of the file; untouched where the layout knows them */
} ht_write_store;

bool ht_write_store_open(ht_write_store *store, const ht_write_layout *layout, int fd,
                         GError **error);
void ht_write_store_clear(ht_write_store *store);

/* Safe on several threads at once, and takes no lock. */
bool ht_write_store_put(ht_write_store *store, const ht_write_layer *layer, int64_t block,
                        ht_write_bytes bytes, GError **error);

ht_write_place ht_write_store_find(const ht_write_store *store, const ht_write_layer *layer,
                                   int64_t block);

/* Copies a COG's blocks from the spill to `fd`, smallest level first, and notes their new places.
 */
bool ht_write_store_reorder(ht_write_store *store, int fd, bool with_masks, GError **error);

/* What follows a COG's header, to tell GDAL how its blocks are ordered and framed. */
char *ht_write_cog_preamble(const ht_write_layout *layout, bool with_masks);

#endif
