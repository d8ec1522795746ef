/* What a microscope's file states of its measures: the size of a voxel, and ImageJ's function from
 * samples to physical values. */
#ifndef HT_FORMATS_TIFF_CALIBRATION_H
#define HT_FORMATS_TIFF_CALIBRATION_H

#include "formats/tiff/file.h"

/* The length of a microscope's unit in metres, or 0 if it is NULL or no length, such as "pixel". */
double ht_tiff_unit_metres(const char *unit);

/* Sets `voxel`. The image must have its size. */
void ht_tiff_find_voxel(const ht_tiff_metadata *metadata, ht_image *image);

/* Sets `units` if the description is ImageJ's and has a calibration. They belong to the file. */
bool ht_tiff_find_calibration(ht_tiff_file *file, const ht_tiff_metadata *metadata, ht_image *image,
                              GError **error);

/* What ImageJ adds to a sample of this type before it calibrates it, or NaN if it never does. */
double ht_tiff_imagej_shift(ht_type type);

#endif
