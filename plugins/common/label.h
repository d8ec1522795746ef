/* Numbering the connected objects of a mask. */
#ifndef HT_PLUGINS_LABEL_H
#define HT_PLUGINS_LABEL_H

#include <halotile/plugin.h>

/* Returns uint32 labels, which count from 1 in each volume, in the raster order of each object's
 * first pixel. Samples that are 0 stay 0, and invalid ones stay invalid. With `diagonal`, pixels
 * also touch by their edges and corners. Returns NULL if the job has failed. */
ht_image *ht_label_parts(ht_step *step, const ht_image *mask, bool diagonal, bool per_plane);

#endif
