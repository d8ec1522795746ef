/* What the blosc module offers the core. Blosc is the usual compressor of Zarr 2. */
#ifndef HT_MODULES_BLOSC_TABLE_H
#define HT_MODULES_BLOSC_TABLE_H

#include <stddef.h>

typedef struct ht_blosc_table {
    /* Decodes a buffer that must give exactly `bytes`. Returns NULL, or else the rest of a sentence
     * that starts "the blosc data". It is safe on several threads at once. */
    const char *(*decode)(const void *from, size_t stored, void *to, size_t bytes);
} ht_blosc_table;

#endif
