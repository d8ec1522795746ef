/* A spill for a host pass has small blocks, because a halo of one pixel costs a whole block. */
#include "job/whole/stored.h"

#include "graph/host.h"
#include "plan/spill.h"

enum {
    SPILL_BLOCK_HEIGHT = 128,
    SPILL_ROW_BYTES = 256,
    LEAST_SPILL_WIDTH = 128,
    MOST_DIRECT_WIDTH = 512
};
enum { MOST_ROWS_BYTES = 40 << 20, CACHE_BYTES_PER_THREAD = 2 << 20, CACHE_FRACTION = 8 };

/* The bytes of the blocks that one row of the grid's blocks reads, halo included. */
static int64_t rows_bytes(const ht_feed *feed, const ht_host_pass *pass)
{
    const ht_blocking *blocking = &feed->blocking;
    const int64_t *block = pass->grid->block, *size = feed->whole.end;
    int64_t rows = ht_round_up(block[HT_Y], blocking->height) +
                   2 * ht_round_up(pass->halo.y, blocking->height);
    int64_t planes = MIN(ht_round_up(block[HT_Z], ht_block_extent(blocking, HT_Z, 1)) +
                             2 * ht_round_up(pass->halo.z, ht_block_extent(blocking, HT_Z, 1)),
                         size[HT_Z]);
    int64_t bands = ht_block_extent(blocking, HT_BAND, size[HT_BAND]);
    return ht_product(ht_product(ht_round_up(size[HT_X], blocking->width),
                                 MIN(rows, ht_round_up(size[HT_Y], blocking->height))),
                      planes * bands * ht_facts(feed->type)->bytes);
}

/* Whether each block of the feed lies in one block of the grid, and so is decoded only once. */
static bool nests(const ht_feed *feed, const ht_host_pass *pass)
{
    const ht_grid *grid = pass->grid;
    bool fits = !pass->halo.x && !pass->halo.y && !pass->halo.z;
    for (int axis = HT_X; axis <= HT_Z; axis++)
        fits &= grid->block[axis] >= feed->whole.end[axis] ||
                grid->block[axis] % ht_block_extent(&feed->blocking, axis, 1) == 0;
    return fits;
}

/* The bytes of one block of the feed for each thread. */
static int64_t nested_bytes(const ht_feed *feed, const ht_host_pass *pass)
{
    int64_t bytes = ht_facts(feed->type)->bytes;
    for (int axis = 0; axis < HT_AXES; axis++)
        bytes = ht_product(bytes, ht_block_extent(&feed->blocking, axis, feed->whole.end[HT_BAND]));
    return ht_product(bytes, ((const ht_host_grid *)pass->grid)->threads);
}

/* Whether the pass can read the feed where it lies. If so, this adds what that needs of the cache.
 */
static bool serves(const ht_image_run *run, const ht_feed *feed, const ht_host_pass *pass,
                   int64_t *cache_bytes)
{
    const ht_blocking *blocking = &feed->blocking;
    if (blocking->access == HT_ACCESS_DIRECT &&
        blocking->width <= MAX(pass->grid->block[HT_X], MOST_DIRECT_WIDTH)) {
        /* Blocks that are higher than the grid's are read again by its next rows. */
        const int64_t rows =
            blocking->height > pass->grid->block[HT_Y] ? rows_bytes(feed, pass) : 0;
        if (rows <=
            MIN(MOST_ROWS_BYTES, ht_limits_ceiling(&run->limits) / CACHE_FRACTION) - *cache_bytes)
            *cache_bytes += rows;
        return true;
    }
    const bool is_nested = nests(feed, pass);
    int64_t bytes = rows_bytes(feed, pass);
    bytes = is_nested ? MIN(bytes, nested_bytes(feed, pass)) : bytes;
    /* Nested blocks are no larger than the grid's, whose memory is bounded already. */
    const int64_t most =
        MIN(is_nested ? INT64_MAX : MOST_ROWS_BYTES, ht_limits_ceiling(&run->limits) / 4);
    if (!pass->last_use || blocking->access == HT_ACCESS_STREAMED || bytes > most - *cache_bytes)
        return false;
    *cache_bytes += bytes;
    return true;
}

static const ht_feed *spill(ht_image_run *run, ht_graph *graph, const ht_node *node, GError **error)
{
    ht_feed like = ht_spill_feed(node);
    int64_t width = MAX(SPILL_ROW_BYTES / ht_facts(like.type)->bytes, LEAST_SPILL_WIDTH);
    like.blocking = (ht_blocking){MIN(width, node->image.width),
                                  MIN(SPILL_BLOCK_HEIGHT, node->image.height), .planar = true};
    const ht_feed *feed = ht_graph_keep(graph, &like, sizeof like);
    run->stored_bytes += ht_spill_bytes(feed, &feed->whole);
    ht_sink planned = {.blocking = feed->blocking};
    planned.blocking.thread_bytes = ht_spill_block_bytes(feed);
    const ht_sink *sink =
        run->mode == HT_EXECUTE ? ht_executor_add_spill(&run->executor, feed, error) : &planned;
    if (!sink)
        return NULL;
    if (run->mode != HT_DESCRIBE) {
        g_autofree char *purpose = g_strdup_printf("spill of %s", node->step);
        g_auto(ht_goals) goals = ht_goals_new();
        ht_goals_add(&goals, purpose, node, feed->type, &feed->whole, sink);
        const ht_compiled_plan *plan = ht_image_run_plan(run, graph, &goals, error);
        if (!plan || (run->mode == HT_EXECUTE &&
                      !ht_execute(&run->executor, plan, &(ht_portion){.sinks = &sink}, 1,
                                  ht_image_run_take_share(run), error)))
            return NULL;
    }
    run->built->surveys++;
    g_hash_table_insert(run->spilled, (void *)node, (void *)feed);
    return feed;
}

static bool store_input(ht_image_run *run, ht_graph *graph, const ht_host_pass *pass, int index,
                        ht_host_input *input, int64_t *cache_bytes, GError **error)
{
    const ht_node *node = ht_node_of(pass->inputs[index].image);
    if (!g_hash_table_contains(run->spilled, node))
        node = ht_graph_narrow_for(graph, node, pass->inputs[index].as);
    const ht_node *leaf = ht_node_plain_leaf(node);
    node = leaf ? leaf : node;
    const ht_feed *feed = g_hash_table_lookup(run->spilled, node);
    if (!feed)
        feed = leaf && serves(run, leaf->feed, pass, cache_bytes) ? leaf->feed
                                                                  : spill(run, graph, node, error);
    if (!feed)
        return false;
    bool is_mask = node->is_stored_mask;
    *input =
        (ht_host_input){run->mode == HT_EXECUTE ? ht_executor_source(&run->executor, feed) : NULL,
                        ht_hole_rule_of(feed->type, is_mask || feed->has_nodata,
                                        is_mask ? HT_MASK_INVALID : feed->nodata, HT_NODATA_NONE),
                        node->step};
    return true;
}

bool ht_store_inputs(ht_image_run *run, ht_graph *graph, const ht_host_pass *pass,
                     ht_host_input *inputs, int64_t *cache_bytes, GError **error)
{
    *cache_bytes = 0;
    for (int i = 0; i < HT_MAX_HOST_INPUTS && pass->inputs[i].image; i++)
        if (!store_input(run, graph, pass, i, &inputs[i], cache_bytes, error))
            return false;
    /* Without a halo, no block of a spill is read twice. */
    if (pass->inputs[0].image && (pass->halo.x || pass->halo.y || pass->halo.z))
        *cache_bytes +=
            MIN((int64_t)CACHE_BYTES_PER_THREAD * ((const ht_host_grid *)pass->grid)->threads,
                ht_limits_ceiling(&run->limits) / CACHE_FRACTION);
    return true;
}
