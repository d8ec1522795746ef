#include "plan/reach.h"

#include <math.h>

static void widen(int64_t *value, int64_t to)
{
    *value = MAX(*value, to);
}

/* Until a value is settled, `held` has only the most that a reader's last block overruns. */
static void settle(const ht_value *value, ht_reach *reach, const ht_stage *maker)
{
    ht_region whole = ht_region_of(&value->node->image);
    bool beyond = ht_node_goes_beyond(value->node);
    const int64_t block[3] = {maker ? maker->block.x : 1, maker ? maker->block.y : 1, 1};
    for (int axis = 0; axis < 3; axis++) {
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

static void read_window(const ht_stage *stage, const ht_operand *operand, const ht_reach *result,
                        ht_reach *reach)
{
    const ht_pass *pass = ht_stage_pass(stage);
    const int halo[3] = {pass->halo.x, pass->halo.y, pass->halo.z};
    bool beyond = ht_node_goes_beyond(stage->result->node);
    for (int axis = ht_stage_maps(stage, operand) ? HT_Z : HT_X; axis < 3; axis++) {
        if (axis == HT_Z && ht_stage_repeats(stage, operand->value)) {
            widen(&reach->core[axis], 1);
            continue;
        }
        int64_t more = operand->by_head ? halo[axis] : 0;
        widen(&reach->core[axis], result->core[axis]);
        widen(&reach->margin[axis], result->margin[axis] + more);
        widen(&reach->outside[axis], (beyond ? result->outside[axis] : 0) + more);
    }
}

static void read_mapped(const ht_node *head, const ht_reach *result, ht_reach *reach)
{
    const ht_pass *pass = &head->pass;
    const int halo[2] = {pass->halo.x, pass->halo.y};
    ht_region whole = ht_region_of(pass->inputs[0]);
    for (size_t axis = 0; axis < 2; axis++) {
        double span = fabs(pass->map[3 * axis + 1]) * (double)result->made[HT_X] +
                      fabs(pass->map[3 * axis + 2]) * (double)result->made[HT_Y];
        double most = head->wraps >> axis & 1 ? 0x1p40 : (double)whole.end[axis];
        widen(&reach->core[axis], (int64_t)fmin(ceil(span) + 2.0 * halo[axis] + 2, most));
    }
}

/* The cells that a region touches, and one more on each side. */
static void read_table(const ht_node *table, const ht_reach *result, ht_reach *reach)
{
    const ht_feed *feed = table->feed;
    int64_t columns = ht_ceil_div(result->made[HT_X], feed->cell.x) + 3;
    int64_t rows = ht_ceil_div(result->made[HT_Y], feed->cell.y) + 3;
    widen(&reach->core[HT_X], MIN(ht_product(columns, feed->entries), table->image.width));
    widen(&reach->core[HT_Y], MIN(rows, table->image.height));
}

static void read_operands(const ht_stage *stage, ht_reach *reaches)
{
    const ht_reach *result = &reaches[stage->result->node->index];
    for (guint i = 0; i < stage->operands->len; i++) {
        const ht_operand *operand = ht_stage_operand(stage, i);
        ht_reach *reach = &reaches[operand->value->node->index];
        if (ht_node_is_table(operand->value->node))
            read_table(operand->value->node, result, reach);
        else if (ht_stage_maps(stage, operand))
            read_mapped(stage->head->node, result, reach);
        read_window(stage, operand, result, reach);
        widen(&reach->held[HT_X], stage->block.x - 1);
        widen(&reach->held[HT_Y], stage->block.y - 1);
    }
}

ht_reach *ht_reaches_new(const ht_schedule *schedule, const int64_t tile[3])
{
    ht_reach *reaches = g_new0(ht_reach, schedule->value_count);
    for (guint i = 0; i < schedule->deliveries->len; i++) {
        const ht_value *value = schedule->deliveries->pdata[i];
        for (int axis = 0; axis < 3; axis++)
            reaches[value->node->index].core[axis] = tile[axis];
    }
    for (int i = schedule->stage_count - 1; i >= 0; i--) {
        const ht_stage *stage = &schedule->stages[i];
        settle(stage->result, &reaches[stage->result->node->index], stage);
        read_operands(stage, reaches);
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
    size[1] = reach->held[HT_Y] * reach->held[HT_Z] * (value->interleaved ? 1 : bands);
}
