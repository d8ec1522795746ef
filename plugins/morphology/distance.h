#ifndef HT_PLUGINS_DISTANCE_H
#define HT_PLUGINS_DISTANCE_H

#include <halotile/plugin.h>

extern const ht_filter ht_distance_filter, ht_expand_filter;

#endif
