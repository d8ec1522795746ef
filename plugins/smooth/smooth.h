#ifndef HT_PLUGINS_SMOOTH_H
#define HT_PLUGINS_SMOOTH_H

#include <halotile/plugin.h>

extern const ht_filter ht_gaussian_filter;

#endif
