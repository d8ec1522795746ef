/* A tile's place follows from its index alone, so workers need share nothing but a counter. */
#include "plan/tiles/order.h"

ht_tile_order ht_tile_order_of(const ht_sweep *sweep, const ht_tiling *tiling,
                               const ht_region *region)
{
    ht_tile_order order = {
        .region = *region,
        .size = {tiling->tile[HT_X], tiling->tile[HT_Y], tiling->tile[HT_Z], tiling->tile[HT_T]},
        .panel = tiling->panel,
        .column = {MAX(tiling->column[0], 1), MAX(tiling->column[1], 1)},
        .total = tiling->workers > 0};
    if (sweep->fold)
        order.size[ht_fold_axis(sweep->fold)] = ht_extent(region, ht_fold_axis(sweep->fold));
    for (int axis = HT_X; axis <= HT_T && order.total; axis++)
        order.total *= order.count[axis] = ht_ceil_div(ht_extent(region, axis), order.size[axis]);
    return order;
}

/* Splits `total` things into groups of `most`, where each thing has `each` tiles. Returns the first
 * thing of the group that has tile *index, sets *size to that of the group, and makes *index count
 * from the group's start. */
static int64_t find_group(int64_t *index, int64_t total, int64_t most, int64_t each, int64_t *size)
{
    int64_t first = *index / (most * each) * most;
    *index -= first * each;
    *size = MIN(most, total - first);
    return first;
}

ht_region ht_tile_at(const ht_tile_order *order, int64_t index)
{
    const int64_t *count = order->count, in_plane = count[HT_X] * count[HT_Y];
    int64_t frames, slices, across;
    int64_t t = find_group(&index, count[HT_T], order->column[1], in_plane * count[HT_Z], &frames);
    int64_t z = find_group(&index, count[HT_Z], order->column[0], in_plane * frames, &slices);
    int64_t in_column = index % (slices * frames);
    index /= slices * frames;
    int64_t left = find_group(&index, count[HT_X], order->panel, count[HT_Y], &across);
    const int64_t at[] = {left + index % across, index / across, z + in_column / frames,
                          t + in_column % frames};
    ht_region tile = order->region;
    for (int axis = HT_X; axis <= HT_T; axis++) {
        tile.start[axis] += at[axis] * order->size[axis];
        tile.end[axis] = MIN(tile.start[axis] + order->size[axis], tile.end[axis]);
    }
    return tile;
}
