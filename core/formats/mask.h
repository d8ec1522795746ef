/* Looking into masks, and making a mask from an image's own samples. A mask is one band of uint8
 * that is 0 where a pixel is invalid. */
#ifndef HT_FORMATS_MASK_H
#define HT_FORMATS_MASK_H

#include "base/region.h"

/* All bands of part of one plane, and its mask, whose `data` is NULL if there is none. */
typedef struct ht_masked_view {
    ht_view pixels, mask;
} ht_masked_view;

/* Whether a mask has a zero in its first plane. */
bool ht_mask_hides(const ht_view *mask);

/* Fills a dense `mask` from a part of a uint8 image. The result is 0 where the part's own mask is
 * 0, or where all colours are nodata. Elsewhere it is 255 or, with `as_alpha`, the pixel's
 * alpha. */
void ht_mask_derive(const ht_view *mask, const ht_masked_view *part, const ht_image *image,
                    bool as_alpha);

#endif
