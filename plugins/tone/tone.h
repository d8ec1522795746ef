#ifndef HT_PLUGINS_TONE_H
#define HT_PLUGINS_TONE_H

#include <halotile/plugin.h>

extern const ht_filter ht_expr_filter, ht_linear_filter;

#endif
