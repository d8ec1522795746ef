/* Decoding a block of JPEG 2000, through the module that wraps OpenJPEG. */
#ifndef HT_CODEC_JPEG2000_H
#define HT_CODEC_JPEG2000_H

#include "base/error.h"
#include "modules/jpeg2000/table.h"

/* Loads the module, or says why JPEG 2000 cannot be read. */
bool ht_jpeg2000_check(GError **error);

/* A block that is cut short or is not as described is an error. Safe on several threads at once. */
bool ht_jpeg2000_decode(const ht_jpeg2000_block *block, GError **error);

/* About the most memory that decoding takes, beside the block's stored and decoded bytes. */
double ht_jpeg2000_bytes(double samples, double stored_bytes);

#endif
