/* A filter that stands in for another: it sees that one's passes, and can have them checked. */
#ifndef HT_HARNESS_WATCH_H
#define HT_HARNESS_WATCH_H

#include "registry/registry.h"

typedef struct ht_watch {
    ht_entry entry; /* first, since `build` finds the watch by it; for one job at a time */
    const ht_entry *watched;
    /* Runs the checked build, and refuses at its first fault. The result is then the first input.
     */
    bool checks;

    int passes;     /* that the last build made */
    bool has_lanes; /* one of them does */
    char *fault;    /* what a checked run found, or NULL */
} ht_watch;

void ht_watch_init(ht_watch *watch, const ht_entry *watched);
void ht_watch_clear(ht_watch *watch);

#endif
