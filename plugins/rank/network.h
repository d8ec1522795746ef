/* Selection networks: straight code of minima and maxima that finds one rank of a small window. */
#ifndef HT_PLUGINS_NETWORK_H
#define HT_PLUGINS_NETWORK_H

#include "../common/window.h"

#define HT_MAX_NETWORK_SAMPLES 225

/* Returns `preamble`, and after it statements that put the sample of index `rank` for `rows`
 * outputs, one below another. They use the macros AT, LOW, HIGH and PUT. NULL after a refusal. */
const char *ht_network_source(ht_step *step, const char *preamble, ht_window window, int rank,
                              int rows);

#endif
