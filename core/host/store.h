/* Memory for the notes and solutions of whole-image filters. It is ordinary memory up to a budget,
 * and beyond that a mapped temporary file, of which only the pages in recent use stay resident. An
 * address stays good either way. It is safe on several threads at once. */
#ifndef HT_HOST_STORE_H
#define HT_HOST_STORE_H

#include "base/error.h"

typedef struct ht_store ht_store;

/* `folder` must outlive it. */
ht_store *ht_store_new(int64_t budget, const char *folder);
void ht_store_free(ht_store *store);

/* Zeroed memory that is aligned to 16 bytes, and lasts as long as the store. Returns NULL if the
 * disk is full. */
void *ht_store_allocate(ht_store *store, int64_t bytes, GError **error);

/* Says that about this many bytes of the store are going to be used, so that it can let others go.
 */
void ht_store_touch(ht_store *store, int64_t bytes);

/* The most that it keeps resident, given what it holds now. */
int64_t ht_store_resident_bytes(ht_store *store);

#endif
