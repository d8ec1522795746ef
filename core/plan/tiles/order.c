/* A tile's place follows from its index alone, so workers need share nothing but a counter. */
#include "plan/tiles/order.h"

ht_tile_order ht_tile_order_of(const ht_sweep *sweep, const ht_tiling *tiling,
                               const ht_region *region)
{
    ht_tile_order order = {.region = *region,
                           .size = {tiling->tile[HT_X], tiling->tile[HT_Y], tiling->tile[HT_Z], 1},
                           .panel = tiling->panel,
                           .total = tiling->workers > 0};
    if (sweep->fold)
        order.size[ht_fold_axis(sweep->fold)] = ht_extent(region, ht_fold_axis(sweep->fold));
    for (int axis = HT_X; axis <= HT_T && order.total; axis++)
        order.total *= order.count[axis] = ht_ceil_div(ht_extent(region, axis), order.size[axis]);
    return order;
}

ht_region ht_tile_at(const ht_tile_order *order, int64_t index)
{
    const int64_t *count = order->count;
    int64_t in_plane = index % (count[HT_X] * count[HT_Y]);
    int64_t plane = index / (count[HT_X] * count[HT_Y]);
    int64_t left = in_plane / (order->panel * count[HT_Y]) * order->panel;
    int64_t across = MIN(order->panel, count[HT_X] - left);
    int64_t in_panel = in_plane - left * count[HT_Y];
    const int64_t at[] = {left + in_panel % across, in_panel / across, plane % count[HT_Z],
                          plane / count[HT_Z]};
    ht_region tile = order->region;
    for (int axis = HT_X; axis <= HT_T; axis++) {
        tile.start[axis] += at[axis] * order->size[axis];
        tile.end[axis] = MIN(tile.start[axis] + order->size[axis], tile.end[axis]);
    }
    return tile;
}
