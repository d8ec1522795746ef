/* Decoding Blosc, which shuffles the bytes of samples and then uses one of several compressors. */
#ifndef HT_CODEC_BLOSC_H
#define HT_CODEC_BLOSC_H

#include "codec/codec.h"

/* Loads the blosc module, or fails with HT_REFUSED. Both calls are safe on several threads. */
bool ht_blosc_load(GError **error);

/* The data must give exactly `bytes`. */
bool ht_blosc_decode(ht_bytes stored, void *to, int64_t bytes, GError **error);

#endif
