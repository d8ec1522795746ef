/* One step down a pyramid. */
#ifndef HT_FORMATS_PYRAMID_H
#define HT_FORMATS_PYRAMID_H

#include "formats/mask.h"

/* Fills `to` from `from`, which starts at twice its position and ends there or one pixel short. */
void ht_pyramid_shrink(const ht_image *image, bool nearest, const ht_masked_view *to,
                       const ht_masked_view *from);

#endif
