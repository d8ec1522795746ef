#ifndef HT_PLUGINS_EXTREME_H
#define HT_PLUGINS_EXTREME_H

#include "../common/window.h"

/* The least or the greatest valid sample of each window. NULL after a refusal, also if `input` is.
 */
const ht_image *ht_extreme(ht_step *step, const ht_image *input, ht_window window, bool greatest);

#endif
