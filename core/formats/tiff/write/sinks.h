/* The sinks of an output. They turn views of any shape into whole blocks in the store, and compute
 * the levels of a pyramid from them. */
#ifndef HT_FORMATS_TIFF_WRITE_SINKS_H
#define HT_FORMATS_TIFF_WRITE_SINKS_H

#include "formats/tiff/write/store.h"

typedef struct ht_tiff_sinks ht_tiff_sinks;

/* The store need not be open until a sink is used. */
ht_tiff_sinks *ht_tiff_sinks_new(const ht_tiff_layout *layout, ht_tiff_store *store);
void ht_tiff_sinks_free(ht_tiff_sinks *sinks);

/* Returns NULL for the mask of an image that has none. */
const ht_sink *ht_tiff_sinks_get(const ht_tiff_sinks *sinks, int64_t image, bool mask);

/* Stores the blocks of which several ranks have parts. Fails unless every sample has come. */
bool ht_tiff_sinks_finish(ht_tiff_sinks *sinks, GError **error);

#endif
