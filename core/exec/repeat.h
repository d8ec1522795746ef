/* Fetches a region that runs past the edges along which a leaf wraps. */
#ifndef HT_EXEC_REPEAT_H
#define HT_EXEC_REPEAT_H

#include "graph/graph.h"
#include "io/cache.h"

/* As ht_cache_fetch, but the view may lie anywhere along the axes of `wraps`. */
bool ht_fetch_repeating(ht_cache *cache, const ht_source *source, const ht_image *image,
                        unsigned wraps, const ht_view *view, GError **error);

#endif
