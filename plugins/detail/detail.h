#ifndef HT_PLUGINS_DETAIL_H
#define HT_PLUGINS_DETAIL_H

#include <halotile/plugin.h>

/* Where Gaussians end, in sigmas, as in SciPy. */
#define HT_TRUNCATE 4

extern const ht_filter ht_convolve_filter, ht_deconvolve_filter, ht_dog_filter, ht_log_filter,
    ht_ridges_filter, ht_sobel_filter, ht_unsharp_filter;

/* Adds a pass of detail.cl, which keeps the alpha of its first input. */
const ht_image *ht_detail_pass(ht_step *step, ht_pass pass);
#endif
