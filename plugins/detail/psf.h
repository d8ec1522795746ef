/* A measured point spread function, made ready for the image that it is to be used on. */
#ifndef HT_PLUGINS_PSF_H
#define HT_PLUGINS_PSF_H

#include "correlate.h"

/* The file in the parameter `psf`, with a sum of 1, no negative weight, and the voxel size of the
 * step's first input. Returns false after a refusal. */
bool ht_psf_read(ht_step *step, ht_matrix *psf);

#endif
