/* Fetches a region that runs past the edges along which a leaf wraps. */
#ifndef HT_SWEEP_REPEAT_H
#define HT_SWEEP_REPEAT_H

#include "graph/graph.h"
#include "sweep/cache.h"

/* As ht_cache_fetch, but the view may lie anywhere along the axes of `wraps`. */
bool ht_fetch_repeating(ht_cache *cache, const ht_node *leaf, unsigned wraps, const ht_view *view,
                        GError **error);

#endif
