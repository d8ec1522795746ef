/* Walks the stages backwards as footprint.c does, but with sizes in place of regions, so that the
 * result holds for a tile at any position. */
#include "plan/tiles/reach.h"

#include "plan/halo.h"

static void widen(int64_t *value, int64_t to)
{
    *value = MAX(*value, to);
}

/* Until a value is settled, `held` has only the most that a reader's last block overruns. */
static void settle(const ht_value *value, ht_reach *reach, const ht_stage *maker)
{
    ht_region whole = ht_region_of(&value->node->image);
    bool beyond = ht_node_goes_beyond(value->node);
    const int64_t block[HT_GRID_AXES] = {maker ? maker->block.x : 1, maker ? maker->block.y : 1, 1,
                                         1};
    for (int axis = 0; axis < HT_GRID_AXES; axis++) {
        /* Margins stay equal on both sides, so that they also cover what a border reflects. */
        if (maker && ht_stage_pass(maker)->flags & HT_ALIGNED) {
            reach->margin[axis] += block[axis] - 1;
            reach->outside[axis] += beyond ? block[axis] - 1 : 0;
        }
        int64_t span = reach->core[axis] + 2 * reach->margin[axis];
        int64_t box = MIN(span, whole.end[axis] + 2 * reach->outside[axis]);
        reach->made[axis] = beyond ? box : MIN(span, whole.end[axis]);
        if (value->wraps >> axis & 1)
            reach->made[axis] = box = span;
        reach->held[axis] = box + MAX(reach->held[axis], block[axis] - 1);
    }
}

static void read_operand(const ht_stage *stage, const ht_operand *operand, ht_reach *reaches)
{
    const ht_node *node = stage->result->node, *input = operand->value->node;
    const ht_reach *result = &reaches[node->index];
    ht_reach *reach = &reaches[input->index];
    ht_halo_bound read = operand->by_head ? ht_halo_most(stage->head->node, input, result->made)
                                          : (ht_halo_bound){0};
    for (int axis = HT_X; axis <= HT_T; axis++) {
        if (read.maps >> axis & 1) {
            widen(&reach->core[axis], read.extent[axis]);
        } else if (ht_stage_repeats(stage, operand->value, axis)) {
            widen(&reach->core[axis], 1);
        } else {
            int64_t outside = ht_node_goes_beyond(node) ? result->outside[axis] : 0;
            widen(&reach->core[axis], result->core[axis]);
            widen(&reach->margin[axis], result->margin[axis] + read.margin[axis]);
            widen(&reach->outside[axis], outside + read.margin[axis]);
        }
    }
    widen(&reach->held[HT_X], stage->block.x - 1);
    widen(&reach->held[HT_Y], stage->block.y - 1);
}

ht_reach *ht_reaches_new(const ht_schedule *schedule, const int64_t tile[HT_GRID_AXES])
{
    ht_reach *reaches = g_new0(ht_reach, schedule->value_count);
    for (guint i = 0; i < schedule->deliveries->len; i++) {
        const ht_value *value = schedule->deliveries->pdata[i];
        for (int axis = 0; axis < HT_GRID_AXES; axis++)
            reaches[value->node->index].core[axis] = tile[axis];
    }
    for (int i = schedule->stage_count - 1; i >= 0; i--) {
        const ht_stage *stage = &schedule->stages[i];
        settle(stage->result, &reaches[stage->result->node->index], stage);
        for (guint k = 0; k < stage->operands->len; k++)
            read_operand(stage, ht_stage_operand(stage, k), reaches);
    }
    for (guint i = 0; i < schedule->leaves->len; i++) {
        const ht_value *leaf = schedule->leaves->pdata[i];
        settle(leaf, &reaches[leaf->node->index], NULL);
    }
    return reaches;
}

void ht_image_extent(const ht_value *value, const ht_reach *reach, int64_t size[2])
{
    int bands = value->node->image.bands;
    size[0] = reach->held[HT_X] * (value->interleaved ? bands : 1);
    size[1] = MIN(ht_product(reach->held[HT_Y] * reach->held[HT_Z],
                             reach->held[HT_T] * (value->interleaved ? 1 : bands)),
                  (int64_t)1 << 40);
}
