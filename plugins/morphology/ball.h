#ifndef HT_PLUGINS_BALL_H
#define HT_PLUGINS_BALL_H

#include <halotile/plugin.h>

extern const ht_filter ht_rollingball_filter;

#endif
