/* The tiles of a sweep, in the order in which workers take them. The order is row by row down each
 * panel, which is a strip of the image a few tiles wide, and then on to the next planes. Panels
 * keep the block cache from growing with the width of the image.
 *
 * Where a source's blocks span several planes, the sweep finishes a column of tiles through those
 * planes before it moves along the row, so that such a block is not decoded again for each. */
#ifndef HT_PLAN_TILES_ORDER_H
#define HT_PLAN_TILES_ORDER_H

#include "plan/tiles/tiling.h"

typedef struct ht_tile_order {
    ht_region region;
    int64_t size[HT_BAND], count[HT_BAND]; /* of tiles, along x, y, z and t */
    int64_t panel;                         /* tiles across a panel */
    int64_t column[2];                     /* tiles in a column, along z and t */
    int64_t total;
} ht_tile_order;

/* For `region`, which is the sweep's own or a part of it. A fold's tile spans all its planes. */
ht_tile_order ht_tile_order_of(const ht_sweep *sweep, const ht_tiling *tiling,
                               const ht_region *region);

/* The tile with this index, from 0 up to `total`. */
ht_region ht_tile_at(const ht_tile_order *order, int64_t index);

#endif
