/* Wraps a filter under test, to see which passes it makes and to turn on their checked build. */
#ifndef HT_APPS_TESTER_WATCH_H
#define HT_APPS_TESTER_WATCH_H

#include "registry/registry.h"

typedef struct ht_watch {
    ht_entry entry; /* first, since `build` finds the watch by it; for one job at a time */
    const ht_entry *watched;
    bool checks; /* runs the checked build, with guards */

    /* What the last build did. */
    int passes;
    bool has_lanes;      /* one of its passes has HT_LANES */
    bool has_grid;       /* it is a whole-image filter */
    unsigned traits;     /* as it declared them */
    ht_type stored_type; /* the type in which an output would store the result */
} ht_watch;

void ht_watch_init(ht_watch *watch, const ht_entry *watched);

#endif
