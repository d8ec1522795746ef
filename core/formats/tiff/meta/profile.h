/* An image's ICC colour profile. */
#ifndef HT_FORMATS_TIFF_META_PROFILE_H
#define HT_FORMATS_TIFF_META_PROFILE_H

#include "formats/tiff/meta/metadata.h"

/* Sets the image's `profile`, which belongs to the tags, and `foreign_profile`. */
void ht_tiff_find_profile(const ht_tiff_tags *tags, ht_image *image);

#endif
