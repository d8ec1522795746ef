/* Carrying a source's metadata into an output, and bringing it up to date. */
#ifndef HT_TIFF_WRITE_METADATA_H
#define HT_TIFF_WRITE_METADATA_H

#include "tiff/write_directory.h"
#include "tiff/write_layout.h"

/* Adds what belongs in one directory of a layer of pixels. The same call gives the same tags. */
void ht_write_metadata(ht_write_directory *directory, const ht_write_layout *layout,
                       const ht_write_layer *layer, int64_t page);

#endif
