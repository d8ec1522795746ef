/* Small copies of an image, for filters that measure it on the host. */
#ifndef HT_PLUGINS_SHRINK_H
#define HT_PLUGINS_SHRINK_H

#include <halotile/plugin.h>

/* The least power of two that divides `side` down to `most` or less. */
int64_t ht_shrink_factor(int64_t side, int64_t most);

/* The mean of the valid samples in each cell of factors[0] x factors[1] pixels. The factors are
 * powers of two, and pixels that fill no whole cell are left out. NULL after a refusal. */
const ht_image *ht_shrink(ht_step *step, const ht_image *image, const int64_t factors[2]);

/* One band of the image, or NULL after a refusal. */
const ht_image *ht_one_band(ht_step *step, const ht_image *image, int band);

/* The mean of the valid samples along z, or NULL after a refusal. */
const ht_image *ht_mean_of_slices(ht_step *step, const ht_image *image);

/* For each frame, the mean of the valid samples of all the other frames. NULL after a refusal. */
const ht_image *ht_mean_of_other_frames(ht_step *step, const ht_image *image);

#endif
