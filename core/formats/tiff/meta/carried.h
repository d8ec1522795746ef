/* Loading the tags that an output may carry on from its source. */
#ifndef HT_FORMATS_TIFF_META_CARRIED_H
#define HT_FORMATS_TIFF_META_CARRIED_H

#include "formats/tiff/container/directory.h"
#include "formats/tiff/meta/metadata.h"

/* Fills the metadata's `tags`, `exif` and `gps`. */
bool ht_tiff_load_carried(ht_tiff_file *file, const ht_tiff_directory *directory,
                          ht_tiff_metadata *metadata, GError **error);

/* Removes a tag from the metadata's `tags`. */
void ht_tiff_drop_carried(ht_tiff_metadata *metadata, int tag);

#endif
