#include "smooth.h"

HT_PLUGIN(&ht_bilateral_filter, &ht_gaussian_filter, &ht_guided_filter, &ht_lee_filter,
          &ht_mean_filter, &ht_nlmeans_filter, &ht_sauvola_filter, &ht_stddev_filter);
