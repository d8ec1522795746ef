/* Finds out whether a tile has invalid samples, which decides the variant that it takes. */
#ifndef HT_EXEC_SCAN_H
#define HT_EXEC_SCAN_H

#include "graph/graph.h"

/* For both, the view holds the feed's samples, with no gaps in a row. Infinite and huge samples
 * count here, since passes may make invalid ones of them. */
bool ht_scan_for_invalid(const ht_feed *feed, const ht_view *view);

/* Whether all its samples are alike, and invalid if the feed is suspect. */
bool ht_scan_is_void(const ht_feed *feed, const ht_view *view);

#endif
