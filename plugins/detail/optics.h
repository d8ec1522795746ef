/* The point spread function of an objective with no aberrations. */
#ifndef HT_PLUGINS_OPTICS_H
#define HT_PLUGINS_OPTICS_H

#include "correlate.h"

/* From the step's HT_PSF_PARAMS, at the voxel size of its input, and not yet scaled. Returns false
 * after a refusal. */
bool ht_optics_compute(ht_step *step, ht_matrix *psf);

#endif
