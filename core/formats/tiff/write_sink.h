/* From views of any shape to whole blocks in the store, and on down a pyramid. */
#ifndef HT_FORMATS_TIFF_WRITE_SINK_H
#define HT_FORMATS_TIFF_WRITE_SINK_H

#include "formats/tiff/write_store.h"

typedef struct ht_write_sinks ht_write_sinks;

/* The store need not be open until a sink is used. */
ht_write_sinks *ht_write_sinks_new(const ht_write_layout *layout, ht_write_store *store);
void ht_write_sinks_free(ht_write_sinks *sinks);

/* NULL for the mask of an image that has none. */
const ht_sink *ht_write_sinks_get(const ht_write_sinks *sinks, int64_t image, bool mask);

/* Stores the blocks of which several ranks have parts. Fails unless every sample has come. */
bool ht_write_sinks_finish(ht_write_sinks *sinks, GError **error);

#endif
