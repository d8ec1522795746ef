#ifndef HT_PLUGINS_SELECT_H
#define HT_PLUGINS_SELECT_H

#include "../common/window.h"

/* Of the n valid samples in each window, the one at index min(n - 1, floor(n percentile / 100)). */
const ht_image *ht_select_rank(ht_step *step, ht_window window, double percentile);

/* The most frequent valid sample in each square window, and of several the lowest. */
const ht_image *ht_select_majority(ht_step *step, ht_window window);

#endif
