/* The block cache serves any region of any source from a bounded store of decoded blocks. It is
 * safe on several threads, and a block that several of them want is decoded once. */
#ifndef HT_IO_CACHE_H
#define HT_IO_CACHE_H

#include "base/raster.h"

typedef struct ht_cache ht_cache;

/* Past `bytes` it holds only the blocks that threads are reading: one each. */
ht_cache *ht_cache_new(int64_t bytes);
void ht_cache_free(ht_cache *cache);

/* Fills the view, whose region lies inside the source. */
bool ht_cache_fetch(ht_cache *cache, const ht_source *source, const ht_view *view, GError **error);

#endif
