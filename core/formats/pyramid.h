/* Making the next level of a pyramid, which has half the width and height, rounded up. */
#ifndef HT_FORMATS_PYRAMID_H
#define HT_FORMATS_PYRAMID_H

#include "formats/mask.h"

/* Fills `to` from `from`, whose region is twice as far out and twice as large, or one pixel less.
 * With `nearest`, each pixel is the top left of the four under it. Otherwise it is their mean,
 * which leaves out invalid samples and weights colours by alpha. */
void ht_pyramid_shrink(const ht_image *image, bool nearest, const ht_masked_view *to,
                       const ht_masked_view *from);

#endif
