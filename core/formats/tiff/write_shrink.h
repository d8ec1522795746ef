/* One step down a pyramid. */
#ifndef HT_FORMATS_TIFF_WRITE_SHRINK_H
#define HT_FORMATS_TIFF_WRITE_SHRINK_H

#include "base/region.h"

/* All bands of part of one plane, and its mask, whose `data` is NULL if there is none. */
typedef struct ht_write_patch {
    ht_view pixels, mask;
} ht_write_patch;

/* Fills `to` from `from`, which starts at twice its position and ends there or one pixel short. */
void ht_write_shrink(const ht_image *image, bool nearest, const ht_write_patch *to,
                     const ht_write_patch *from);

#endif
