/* The part of ImageJ's metadata that is not in its description. */
#ifndef HT_FORMATS_TIFF_CARRY_IMAGEJ_BINARY_H
#define HT_FORMATS_TIFF_CARRY_IMAGEJ_BINARY_H

#include "formats/tiff/container/ifd.h"
#include "formats/tiff/write/layout.h"

/* Adds the binary tag, and the ColorMap that is the LUT of a lone channel. */
void ht_tiff_carry_imagej_binary(ht_tiff_ifd *directory, const ht_tiff_layout *layout,
                                 const ht_tiff_output *image);

#endif
