/* OME-Zarr: a folder, called a store, with JSON metadata and an array for each level of a pyramid.
 * Each array is cut into chunks that are compressed apart. A chunk is a file of its own, or lies
 * with others in a file that is called a shard.
 *
 * It reads Zarr 2 and 3 with NGFF up to 0.5, which is the metadata for microscopy, and it writes
 * Zarr 3 with NGFF 0.5. read/ and write/ have the two halves, and this folder what both need. */
#ifndef HT_FORMATS_ZARR_TABLE_H
#define HT_FORMATS_ZARR_TABLE_H

#include "formats/format.h"

extern const ht_format ht_zarr_format;

#endif
