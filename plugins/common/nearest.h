/* The exact distance transform of a whole image, in two or three dimensions. */
#ifndef HT_PLUGINS_NEAREST_H
#define HT_PLUGINS_NEAREST_H

#include <halotile/plugin.h>

typedef struct ht_nearest {
    const ht_image *image;
    bool per_plane;
    double steps[3]; /* from one pixel to the next along x, y and z; 0 means 1 */
    double limit;    /* may be infinite */
} ht_nearest;

/* The distance from each sample to the nearest zero, or the limit if that is less, as float32. An
 * invalid sample is no zero, and stays invalid. Returns NULL if the job has failed. */
ht_image *ht_exact_distance(ht_step *step, const ht_nearest *request);

/* For each sample, the nearest nonzero label within the limit, or 0. */
ht_image *ht_nearest_label(ht_step *step, const ht_nearest *request);

#endif
