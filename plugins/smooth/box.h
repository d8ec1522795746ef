/* Means and variances over windows, at a cost that barely grows with the radius. Each function
 * returns NULL after a refusal. */
#ifndef HT_PLUGINS_BOX_H
#define HT_PLUGINS_BOX_H

#include "../common/window.h"

#define HT_MAX_BOX_RADIUS 4096

const ht_image *ht_square_mean(ht_step *step, const ht_image *input, ht_window window);

/* It has the same disk in each plane. Its cost follows the radius. */
const ht_image *ht_disk_mean(ht_step *step, const ht_image *input, ht_window window);

/* The mean of each band in a square, then its variance, so twice the bands. Invalid samples are
 * left out and the others weighted by alpha; with no weight, both are 0. */
const ht_image *ht_square_moments(ht_step *step, const ht_image *input, ht_window window);

#endif
