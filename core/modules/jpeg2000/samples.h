/* From the components that OpenJPEG gives to a block's interleaved pixels. */
#ifndef HT_MODULES_JPEG2000_SAMPLES_H
#define HT_MODULES_JPEG2000_SAMPLES_H

#include <openjpeg.h>

#include "modules/jpeg2000/table.h"

/* Each of the image's components must have at least one sample. */
void ht_jpeg2000_store(const opj_image_t *image, bool ycbcr, const ht_jpeg2000_block *block);

#endif
