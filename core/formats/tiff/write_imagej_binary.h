/* The part of ImageJ's metadata that is not in its description. */
#ifndef HT_FORMATS_TIFF_WRITE_IMAGEJ_BINARY_H
#define HT_FORMATS_TIFF_WRITE_IMAGEJ_BINARY_H

#include "formats/tiff/write_directory.h"
#include "formats/tiff/write_layout.h"

/* Adds the binary tag, and the ColorMap that is the LUT of a lone channel. */
void ht_write_imagej_binary(ht_write_directory *directory, const ht_write_image *image);

/* The colour at the top of each channel's LUT, as uint32_t 0xRRGGBB, for the caller to free. */
GArray *ht_write_imagej_colours(const ht_tiff_metadata *source);

#endif
