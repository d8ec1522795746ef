/* Strips or tiles, and their size. The default is the layout that the image's readers open. */
#ifndef HT_FORMATS_TIFF_WRITE_BLOCKS_H
#define HT_FORMATS_TIFF_WRITE_BLOCKS_H

#include "formats/tiff/write/storage.h"

/* Completes a storage whose codec, predictor and photometric are chosen. It takes away a default
 * predictor that ImageJ would not undo. */
bool ht_tiff_choose_blocks(ht_tiff_storage *storage, const ht_write_request *request,
                           const ht_target *target, GError **error);

/* Whether a plane is so small that opening everywhere matters more than size and speed. */
bool ht_tiff_is_small(const ht_image *image);
/* Whether ImageJ reads strips of this depth only if they are uncompressed, and does not say so. */
bool ht_tiff_imagej_misreads_compressed(const ht_tiff_storage *storage);

#endif
