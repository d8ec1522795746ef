/* Walks a schedule's stages from the last to the first. Each value must hold all that its readers
 * read, and only the part of that inside the image is computed; the border fills the rest. */
#include "plan/tiles/footprint.h"

#include <string.h>

#include "plan/halo.h"
#include "plan/tiles/reach.h"

/* Until a value is settled, `held` is what its readers need. */
static void settle(const ht_value *value, ht_footprint *footprint, const ht_stage *maker)
{
    ht_region whole = ht_region_of(&value->node->image), *made = &footprint->made;
    footprint->held.start[HT_BAND] = 0;
    footprint->held.end[HT_BAND] = whole.end[HT_BAND];
    *made = footprint->held;
    for (int axis = HT_X; axis <= HT_T && value->border; axis++)
        if (!(value->wraps >> axis & 1))
            ht_halo_pull_inside(made, axis, whole.end[axis], value->border);
    if (maker && ht_stage_pass(maker)->flags & HT_ALIGNED) {
        made->start[HT_X] = ht_floor_div(made->start[HT_X], maker->block.x) * maker->block.x;
        made->start[HT_Y] = ht_floor_div(made->start[HT_Y], maker->block.y) * maker->block.y;
    }
    footprint->held = ht_region_hull(&footprint->held, made);
}

static ht_region region_read(const ht_stage *stage, const ht_operand *operand, ht_region region)
{
    if (operand->by_head)
        region = ht_halo_read(stage->head->node, operand->value->node, region);
    for (int axis = HT_Z; axis <= HT_T; axis++)
        if (ht_stage_repeats(stage, operand->value, axis)) {
            region.start[axis] = 0;
            region.end[axis] = 1;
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
