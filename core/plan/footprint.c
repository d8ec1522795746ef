#include "plan/footprint.h"

#include <math.h>
#include <string.h>

#include "plan/reach.h"

/* Narrows one axis of `region` to the samples inside the image that the border rule takes it from.
 * The kernels' twin of this rule is ht_border_source. */
static void pull_inside(ht_region *region, ht_axis axis, int64_t size, ht_border border)
{
    int64_t first = region->start[axis], last = region->end[axis] - 1;
    int64_t low = CLAMP(first, 0, size - 1), high = CLAMP(last, 0, size - 1);
    bool mirror = border == HT_BORDER_MIRROR || border == HT_BORDER_EXTRAPOLATE;
    if ((mirror || border == HT_BORDER_REFLECT) && size > 1) {
        /* The image repeats, every other copy reversed. */
        int64_t period = size - mirror;
        int64_t copies[2] = {ht_floor_div(first, period), ht_floor_div(last, period)};
        int64_t ends[2] = {first - copies[0] * period, last - copies[1] * period};
        for (int i = 0; i < 2; i++)
            ends[i] = copies[i] & 1 ? size - 1 - ends[i] : ends[i];
        int64_t turns = copies[1] - copies[0];
        low = turns > 1 || (turns && !(copies[1] & 1)) ? 0 : MIN(ends[0], ends[1]);
        high = turns > 1 || (turns && copies[1] & 1) ? size - 1 : MAX(ends[0], ends[1]);
    }
    region->start[axis] = low;
    region->end[axis] = high + 1;
}

/* Until a value is settled, `held` is what its readers need. */
static void settle(const ht_value *value, ht_footprint *footprint, const ht_stage *maker)
{
    ht_region whole = ht_region_of(&value->node->image), *made = &footprint->made;
    footprint->held.start[HT_BAND] = 0;
    footprint->held.end[HT_BAND] = whole.end[HT_BAND];
    *made = footprint->held;
    for (int axis = HT_X; axis <= HT_Z && value->border; axis++)
        if (!(value->wraps >> axis & 1))
            pull_inside(made, axis, whole.end[axis], value->border);
    if (maker && ht_stage_pass(maker)->flags & HT_ALIGNED) {
        made->start[HT_X] = ht_floor_div(made->start[HT_X], maker->block.x) * maker->block.x;
        made->start[HT_Y] = ht_floor_div(made->start[HT_Y], maker->block.y) * maker->block.y;
    }
    footprint->held = ht_region_hull(&footprint->held, made);
}

static void map_region(const ht_node *head, ht_region *region)
{
    const ht_pass *pass = &head->pass;
    const ht_region from = *region, whole = ht_region_of(pass->inputs[0]);
    const int halo[2] = {pass->halo.x, pass->halo.y};
    for (size_t axis = 0; axis < 2; axis++) {
        double span[2];
        ht_map_span(pass->map, &from, axis, span);
        region->start[axis] = (int64_t)floor(span[0]) - halo[axis];
        region->end[axis] = MAX((int64_t)ceil(span[1]) + halo[axis], region->start[axis] + 1);
        if (!(head->wraps >> axis & 1))
            pull_inside(region, axis, whole.end[axis], pass->border);
    }
}

/* From pixels to the entries of their cells, and of the cells around those. */
static void map_to_table(const ht_node *table, ht_region *region)
{
    const ht_feed *feed = table->feed;
    const int64_t cell[2] = {feed->cell.x, feed->cell.y}, entries[2] = {feed->entries, 1};
    for (int axis = HT_X; axis <= HT_Y; axis++) {
        int64_t cells = ht_region_of(&table->image).end[axis] / entries[axis];
        int64_t first = ht_floor_div(region->start[axis], cell[axis]) - 1;
        int64_t end = ht_ceil_div(region->end[axis], cell[axis]) + 1;
        region->start[axis] = CLAMP(first, 0, cells - 1) * entries[axis];
        region->end[axis] = CLAMP(end, 1, cells) * entries[axis];
    }
}

static ht_region region_read(const ht_stage *stage, const ht_operand *operand, ht_region region)
{
    const ht_pass *pass = ht_stage_pass(stage);
    const int halo[3] = {pass->halo.x, pass->halo.y, pass->halo.z};
    if (ht_node_is_table(operand->value->node))
        map_to_table(operand->value->node, &region);
    else if (ht_stage_maps(stage, operand))
        map_region(stage->head->node, &region);
    else
        for (int axis = HT_X; axis <= HT_Z && operand->by_head; axis++) {
            region.start[axis] -= halo[axis];
            region.end[axis] += halo[axis];
        }
    if (ht_stage_repeats(stage, operand->value)) {
        region.start[HT_Z] = 0;
        region.end[HT_Z] = 1;
    }
    if (operand->value->node->image.frames == 1) {
        region.start[HT_T] = 0;
        region.end[HT_T] = 1;
    }
    return region;
}

void ht_footprints_find(const ht_schedule *schedule, const ht_region *tile,
                        ht_footprint *footprints)
{
    memset(footprints, 0, schedule->value_count * sizeof *footprints);
    for (guint i = 0; i < schedule->deliveries->len; i++) {
        const ht_value *value = schedule->deliveries->pdata[i];
        footprints[value->node->index].held = *tile;
    }
    for (int i = schedule->stage_count - 1; i >= 0; i--) {
        const ht_stage *stage = &schedule->stages[i];
        ht_footprint *result = &footprints[stage->result->node->index];
        settle(stage->result, result, stage);
        for (guint k = 0; k < stage->operands->len; k++) {
            const ht_operand *operand = ht_stage_operand(stage, k);
            ht_region read = region_read(stage, operand, result->made);
            ht_region *held = &footprints[operand->value->node->index].held;
            *held = ht_region_hull(held, &read);
        }
    }
    for (guint i = 0; i < schedule->leaves->len; i++) {
        const ht_value *leaf = schedule->leaves->pdata[i];
        settle(leaf, &footprints[leaf->node->index], NULL);
    }
}
