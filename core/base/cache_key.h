/* A cache key is an array of the numbers that a result was made from. If two keys are equal, the
 * result can be used again. */
#ifndef HT_BASE_CACHE_KEY_H
#define HT_BASE_CACHE_KEY_H

#include <string.h>

#include "base/raster.h"

static inline GArray *ht_cache_key_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(double));
}

#define HT_CACHE_KEY_ADD(key, ...)                                                                 \
    g_array_append_vals(key, (const double[]){__VA_ARGS__},                                        \
                        sizeof((double[]){__VA_ARGS__}) / sizeof(double))

static inline void ht_cache_key_add_bytes(GArray *key, const void *data, size_t bytes)
{
    g_array_append_vals(key, data, bytes / sizeof(double));
    for (size_t i = bytes - bytes % sizeof(double); i < bytes; i++)
        HT_CACHE_KEY_ADD(key, ((const uint8_t *)data)[i]);
}

static inline void ht_cache_key_add_blocking(GArray *key, const ht_blocking *of)
{
    G_STATIC_ASSERT(sizeof(void *) != 8 || sizeof *of == 56); /* add new fields here */
    HT_CACHE_KEY_ADD(key, (double)of->width, (double)of->height, of->planar, of->unaligned,
                     of->by_rows, of->is_array, of->access, (double)of->thread_bytes,
                     (double)of->depth, (double)of->frames, (double)of->bands);
}

/* Compares bits, so that NaN equals NaN. */
static inline bool ht_cache_key_equal(const GArray *a, const GArray *b)
{
    return a->len == b->len && (!a->len || !memcmp(a->data, b->data, a->len * sizeof(double)));
}

#endif
