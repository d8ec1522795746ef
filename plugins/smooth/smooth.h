#ifndef HT_PLUGINS_SMOOTH_H
#define HT_PLUGINS_SMOOTH_H

#include <halotile/plugin.h>

extern const ht_filter ht_bilateral_filter, ht_gaussian_filter, ht_guided_filter, ht_lee_filter,
    ht_mean_filter, ht_nlmeans_filter, ht_sauvola_filter, ht_stddev_filter;

#endif
