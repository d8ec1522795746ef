/* Counts the blocks that each panel of tiles touches, which gives the cache that a source needs and
 * how often its blocks are decoded, and counts the blocks of each sink that wait for other tiles.
 * */
#include "plan/tiles/traffic.h"

#include <math.h>

#include "base/type.h"

/* Costs for each byte, in the unit of tiling.c. */
#define COPY_COST 0.4
#define DECODE_COST 10.0
#define ASSEMBLY_COST 1.0
#define SPILL_COST 4.0
#define WRITE_COST 5000.0 /* for each call */
#define READ_COST 3000.0  /* likewise */
#define PADDING_OF_SHEETS 1.1
/* A reader keeps about this many streams open at once. */
#define OPEN_STREAMS 4

static double pixel_bytes(const ht_node *node, ht_type type)
{
    return (double)node->image.bands * ht_facts(type)->bytes;
}

/* The bytes of the blocks that a box of the leaf can touch. */
static double touched_bytes(const ht_value *leaf, const ht_reach *reach)
{
    const ht_feed *feed = leaf->node->feed;
    double bytes = pixel_bytes(leaf->node, feed->type);
    for (int axis = HT_X; axis <= HT_T; axis++) {
        int64_t size = ht_block_extent(&feed->blocking, axis, 1), core = reach->core[axis];
        int64_t blocks = ht_ceil_div(reach->made[axis] - 1, size) + 1;
        bool unaligned = feed->blocking.unaligned && axis < HT_Z;
        int64_t if_aligned = ht_ceil_div(core, size) + 2 * ht_ceil_div(reach->margin[axis], size);
        if (axis >= HT_Z && (core % size == 0 || size % core == 0))
            blocks = MIN(blocks, if_aligned);
        else if (core % size == 0 && !unaligned)
            blocks = if_aligned;
        bytes *= (double)(MIN(blocks, ht_ceil_div(feed->whole.end[axis], size)) * size);
        /* Each file ends in blocks that are partly empty. */
        bytes *= unaligned ? PADDING_OF_SHEETS : 1;
    }
    return bytes;
}

/* For a tile so thin that it reads its own rows of each block, and caches nothing. */
static double rows_cost(const ht_value *leaf, const ht_reach *reach)
{
    const ht_feed *feed = leaf->node->feed;
    int64_t width = feed->blocking.width;
    double reads = (double)MIN(ht_ceil_div(reach->core[HT_X], width) +
                                   2 * ht_ceil_div(reach->margin[HT_X], width),
                               ht_ceil_div(feed->whole.end[HT_X], width)) *
                   (double)reach->made[HT_Z] * (double)reach->made[HT_T];
    double bytes = (double)(width * reach->made[HT_Y]) * pixel_bytes(leaf->node, feed->type);
    return reads *
           (READ_COST * (feed->blocking.planar ? leaf->node->image.bands : 1) + COPY_COST * bytes);
}

static double block_bytes(const ht_value *leaf)
{
    const ht_feed *feed = leaf->node->feed;
    double bytes = ht_facts(feed->type)->bytes;
    for (int axis = 0; axis < HT_AXES; axis++)
        bytes *= (double)ht_block_extent(&feed->blocking, axis, leaf->node->image.bands);
    return bytes;
}

static bool keeps_rows_in_order(const ht_schedule *schedule)
{
    for (int i = 0; i < schedule->stage_count; i++) {
        const ht_pass *pass = ht_stage_pass(&schedule->stages[i]);
        const double *row = pass->stack_map[HT_Y];
        if (pass->kind == HT_RESAMPLE &&
            (row[1 + HT_X] != 0 || row[1 + HT_Y] <= 0 || row[0] < -1 || row[1 + HT_Z] != 0 ||
             row[1 + HT_T] != 0 || pass->stack_map[HT_Z][1 + HT_X] != 0 ||
             pass->stack_map[HT_Z][1 + HT_Y] != 0))
            return false;
    }
    return true;
}

static bool streams_well(const ht_schedule *schedule, const ht_value *leaf, const ht_reach *reach)
{
    int bands = leaf->node->feed->blocking.planar ? leaf->node->image.bands : 1;
    return reach->made[HT_Z] * reach->made[HT_T] * bands <= OPEN_STREAMS &&
           !(leaf->wraps >> HT_Y & 1) && keeps_rows_in_order(schedule);
}

static bool splits_blocks(const ht_delivery *delivery, const ht_region *domain,
                          const int64_t tile[HT_GRID_AXES], ht_axis axis)
{
    const ht_blocking *blocking = &delivery->blocking;
    return tile[axis] % MAX(axis == HT_X ? blocking->width : blocking->height, 1) &&
           tile[axis] < domain->end[axis];
}

/* Part of a block is copied once more; where blocks are written directly, part of a row takes a
 * write of its own. */
static double splitting_cost(const ht_delivery *delivery, const ht_region *domain,
                             const int64_t tile[HT_GRID_AXES])
{
    double samples = (double)ht_region_samples(domain);
    bool across = splits_blocks(delivery, domain, tile, HT_X);
    const ht_blocking *blocking = &delivery->blocking;
    if (blocking->access != HT_ACCESS_DIRECT)
        return across || splits_blocks(delivery, domain, tile, HT_Y)
                   ? ASSEMBLY_COST * samples * ht_facts(delivery->type)->bytes
                   : 0;
    int64_t per_write = tile[HT_X] * (blocking->planar ? 1 : domain->end[HT_BAND]);
    if (!across && blocking->by_rows)
        per_write = per_write / tile[HT_X] * blocking->width * MIN(tile[HT_Y], blocking->height);
    return across || blocking->by_rows ? WRITE_COST * samples / (double)per_write : 0;
}

static double waiting_bytes(const ht_delivery *delivery, const ht_region *domain,
                            const ht_tiling *tiling, const int64_t window[HT_GRID_AXES])
{
    const ht_blocking *blocking = &delivery->blocking;
    int64_t width = domain->end[HT_X], height = domain->end[HT_Y];
    double planes = (double)window[HT_Z] * (double)window[HT_T];
    double bytes = (double)delivery->column_bytes * (double)window[HT_X] * planes;
    if (blocking->access == HT_ACCESS_DIRECT)
        return bytes;
    double pixels = 0;
    if (splits_blocks(delivery, domain, tiling->tile, HT_X))
        pixels = (double)MAX(window[HT_X], blocking->width) * (double)window[HT_Y];
    if (splits_blocks(delivery, domain, tiling->tile, HT_Y))
        pixels += (double)MAX(window[HT_X], blocking->width) * 2 * (double)blocking->height;
    if (window[HT_X] < width && (window[HT_X] % blocking->width || delivery->column_bytes))
        pixels += (double)blocking->width * (double)height;
    pixels = fmin(pixels, (double)ht_round_up(width, blocking->width) *
                              (double)ht_round_up(height, blocking->height));
    return bytes + pixels * planes * pixel_bytes(delivery->node, delivery->type);
}

/* A box of the sweep's domain, and what it reads. */
typedef struct box {
    int64_t size[HT_GRID_AXES];
    double count; /* of such boxes in the domain */
    ht_reach *reaches;
} box;

static box box_of(const ht_schedule *schedule, const ht_region *domain,
                  const int64_t size[HT_GRID_AXES])
{
    box made = {
        {size[HT_X], size[HT_Y], size[HT_Z], size[HT_T]}, 1, ht_reaches_new(schedule, size)};
    for (int axis = 0; axis < HT_GRID_AXES; axis++)
        made.count *= (double)ht_ceil_div(domain->end[axis], size[axis]);
    return made;
}

static void clear_box(box *self)
{
    g_free(self->reaches);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(box, clear_box)

static double bytes_in(const box *self, const ht_value *leaf)
{
    return touched_bytes(leaf, &self->reaches[leaf->node->index]);
}

/* The least cache with which a column's blocks are decoded once: it holds what the workers are in.
 * Those of a fold are each in a column of their own. Others may be in two layers of blocks at once,
 * of one column or of two. */
static double column_cache(const ht_sweep *sweep, const ht_schedule *schedule,
                           const ht_tiling *tiling, const box *column, const ht_value *leaf)
{
    int64_t together = sweep->fold ? 1 : ht_ceil_div(tiling->workers, MAX(tiling->column[1], 1));
    int64_t size[HT_GRID_AXES] = {column->size[HT_X], column->size[HT_Y],
                                  MIN(tiling->tile[HT_Z] * together, column->size[HT_Z]),
                                  column->size[HT_T]};
    g_autofree ht_reach *reaches = ht_reaches_new(schedule, size);
    const ht_reach *reach = &reaches[leaf->node->index];
    const ht_feed *feed = leaf->node->feed;
    bool spans_layers =
        reach->margin[HT_Z] && feed->whole.end[HT_Z] > ht_block_extent(&feed->blocking, HT_Z, 1);
    int copies = sweep->fold ? tiling->workers : spans_layers ? 1 : MIN(tiling->workers, 2);
    return fmax(touched_bytes(leaf, reach) * copies, block_bytes(leaf) * tiling->workers);
}

ht_traffic ht_traffic_estimate(const ht_sweep *sweep, const ht_schedule *schedule,
                               const ht_tiling *tiling)
{
    ht_region domain = ht_sweep_size(sweep);
    const int64_t *tile = tiling->tile;
    int64_t frames = MIN(tile[HT_T] * MAX(tiling->column[1], 1), domain.end[HT_T]);
    int64_t depth = MIN(tile[HT_Z] * MAX(tiling->column[0], 1), domain.end[HT_Z]);
    bool has_columns = depth > tile[HT_Z] || frames > tile[HT_T];
    /* A panel, and the part of it that the workers are in or will come back to. */
    int64_t panel[HT_GRID_AXES] = {MIN(tiling->panel * tile[HT_X], domain.end[HT_X]),
                                   domain.end[HT_Y], depth, frames};
    int64_t rows = tile[HT_Y] * (has_columns ? 1 : ht_ceil_div(tiling->workers, tiling->panel));
    int64_t window[HT_GRID_AXES] = {panel[HT_X], MIN(rows + tile[HT_Y] / 2, panel[HT_Y]), depth,
                                    frames};
    /* A fold goes through all its planes before it moves on to the next tile, and makes one. */
    int64_t delivered[HT_GRID_AXES] = {window[HT_X], window[HT_Y], depth, frames};
    if (sweep->fold) {
        delivered[ht_fold_axis(sweep->fold)] = 1;
        for (int axis = HT_X; axis <= HT_Y; axis++)
            panel[axis] = window[axis] = tile[axis];
    }
    /* Without deep blocks, a column is one tile. */
    g_auto(box) of_column = box_of(schedule, &domain, (int64_t[]){tile[0], tile[1], depth, frames});
    g_auto(box) of_window = box_of(schedule, &domain, window);
    g_auto(box) of_panel = box_of(schedule, &domain, panel);

    ht_traffic traffic = {0};
    double dearest_cost = 0;
    for (guint i = 0; i < schedule->leaves->len; i++) {
        const ht_value *leaf = schedule->leaves->pdata[i];
        const ht_feed *feed = leaf->node->feed;
        const ht_blocking *blocking = &feed->blocking;
        if (leaf->resident)
            continue;
        const ht_reach *of_tile = &of_column.reaches[leaf->node->index];
        if (ht_reads_rows_alone(blocking, of_tile->made[HT_Y])) {
            double cost = rows_cost(leaf, of_tile) * of_column.count;
            traffic.cost += cost;
            traffic.uncached_cost += cost;
            continue;
        }
        double unit = blocking->access == HT_ACCESS_DIRECT ? COPY_COST : DECODE_COST;
        double cost = unit * bytes_in(&of_panel, leaf) * of_panel.count;
        double uncached = unit * bytes_in(&of_column, leaf) * of_column.count;
        if (blocking->access == HT_ACCESS_STREAMED && blocking->height < feed->whole.end[HT_Y]) {
            uncached = INFINITY;
            if (!streams_well(schedule, leaf, &of_column.reaches[leaf->node->index]) ||
                panel[HT_Y] < domain.end[HT_Y] || frames > tile[HT_T])
                cost = INFINITY;
        }
        double least = block_bytes(leaf) * tiling->workers;
        if (has_columns)
            least =
                traffic.least_cache_bytes + column_cache(sweep, schedule, tiling, &of_column, leaf);
        traffic.cache_bytes += fmax(bytes_in(&of_window, leaf), least);
        traffic.least_cache_bytes = fmax(traffic.least_cache_bytes, least);
        traffic.cost += cost;
        traffic.uncached_cost += uncached;
        if (blocking->access != HT_ACCESS_DIRECT && fmax(cost, uncached) > dearest_cost) {
            dearest_cost = fmax(cost, uncached);
            traffic.dearest = feed;
            traffic.spill_cost = (DECODE_COST + SPILL_COST) * ht_facts(feed->type)->bytes *
                                 (double)ht_region_samples(&feed->whole);
        }
    }
    for (const ht_delivery *delivery = sweep->deliveries;
         delivery < sweep->deliveries + sweep->delivery_count; delivery++) {
        if (((const ht_value *)schedule->deliveries->pdata[delivery - sweep->deliveries])->resident)
            continue;
        traffic.sink_bytes += waiting_bytes(delivery, &domain, tiling, delivered);
        traffic.cost += splitting_cost(delivery, &domain, tile);
        traffic.uncached_cost += splitting_cost(delivery, &domain, tile);
    }
    return traffic;
}

int64_t ht_traffic_thread_bytes(const ht_sweep *sweep, const ht_schedule *schedule)
{
    int64_t bytes = 0;
    for (guint i = 0; i < schedule->leaves->len; i++) {
        const ht_value *leaf = schedule->leaves->pdata[i];
        bytes += leaf->node->feed->blocking.thread_bytes;
    }
    for (int i = 0; i < sweep->delivery_count; i++)
        bytes += sweep->deliveries[i].blocking.thread_bytes;
    return bytes;
}
