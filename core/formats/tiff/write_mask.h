/* Looking into masks, and making one from an image's own samples. */
#ifndef HT_FORMATS_TIFF_WRITE_MASK_H
#define HT_FORMATS_TIFF_WRITE_MASK_H

#include "formats/tiff/write_shrink.h"

/* Whether a mask has a zero in its first plane. */
bool ht_write_mask_hides(const ht_view *mask);

/* Fills a dense `mask` from a patch of bytes. It is 0 where the patch's own mask is, or where all
 * colours are nodata. Elsewhere it is 255, or with `as_alpha`, the pixel's alpha. */
void ht_write_mask_derive(const ht_view *mask, const ht_write_patch *patch, const ht_image *image,
                          bool as_alpha);

#endif
