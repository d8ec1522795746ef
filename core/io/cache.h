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

/* Read-ahead, for one thread at a time. The first call notes those blocks of a region that are
 * neither cached nor expected already, and ignores a source that has no `expect`. The second tells
 * the sources of all the blocks that were noted, with neighbours joined. */
void ht_cache_expect(ht_cache *cache, const ht_source *source, const ht_region *region);
void ht_cache_announce(ht_cache *cache);

/* The size of the blocks that are expected and have not yet been read, as a share of their sources'
 * reach. */
double ht_cache_expected_share(ht_cache *cache);

#endif
