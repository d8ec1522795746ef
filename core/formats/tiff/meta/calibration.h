/* What a microscope's file states of its measures: the size of a voxel, and ImageJ's function from
 * samples to physical values. */
#ifndef HT_FORMATS_TIFF_META_CALIBRATION_H
#define HT_FORMATS_TIFF_META_CALIBRATION_H

#include "formats/tiff/container/file.h"
#include "formats/tiff/meta/metadata.h"

/* Sets the image's `voxel` and the input's `print_metres`. The input must have its two sizes. */
void ht_tiff_find_pixel_size(const ht_tiff_metadata *metadata, ht_input *input);

/* Sets `units` if the description is ImageJ's and has a calibration. They belong to the file. */
bool ht_tiff_find_calibration(ht_tiff_file *file, const ht_tiff_metadata *metadata, ht_image *image,
                              GError **error);

/* Returns what ImageJ adds to a sample of this type before it calibrates it, or NaN if ImageJ never
 * calibrates the type. */
double ht_tiff_imagej_shift(ht_type type);

#endif
