/* The region of each value that one tile needs, worked out backwards from the tile. */
#ifndef HT_PLAN_TILES_FOOTPRINT_H
#define HT_PLAN_TILES_FOOTPRINT_H

#include "plan/stages/schedule.h"

typedef struct ht_footprint {
    ht_region held; /* in memory, from the start of the value's place */
    ht_region made; /* the part that is computed or read; the rest is border */
} ht_footprint;

/* Fills in `footprints`, by node index. A fold's `made` is the planes that it takes in. */
void ht_footprints_find(const ht_schedule *schedule, const ht_region *tile,
                        ht_footprint *footprints);

#endif
