/* A value's reach is the most of it that any tile of a given size needs, which decides how much
 * memory it gets. footprint.h gives the region that one particular tile needs. */
#ifndef HT_PLAN_TILES_REACH_H
#define HT_PLAN_TILES_REACH_H

#include "plan/stages/schedule.h"

/* Each along x, y, z and t. */
typedef struct ht_reach {
    int64_t core[HT_GRID_AXES];    /* the tile, or what a resample pass maps it to */
    int64_t margin[HT_GRID_AXES];  /* the halos on each side of that, added up */
    int64_t outside[HT_GRID_AXES]; /* how much of the margin can lie beyond the image's edge */
    int64_t made[HT_GRID_AXES];    /* the extent that is computed or read */
    int64_t held[HT_GRID_AXES];    /* the extent in memory: with the border, and whole blocks */
} ht_reach;

/* By node index, for the caller to free. */
ht_reach *ht_reaches_new(const ht_schedule *schedule, const int64_t tile[HT_GRID_AXES]);

/* The width and height of an OpenCL image that holds the value, its planes one below another. */
void ht_image_extent(const ht_value *value, const ht_reach *reach, int64_t size[2]);

/* Whether the stage reads the operand on another grid than its result's. */
static inline bool ht_stage_maps(const ht_stage *stage, const ht_operand *operand)
{
    return operand->by_head &&
           (ht_stage_pass(stage)->kind == HT_RESAMPLE || ht_node_is_table(operand->value->node));
}

/* Whether the stage repeats the operand's one plane along this axis. */
static inline bool ht_stage_repeats(const ht_stage *stage, const ht_value *operand, int axis)
{
    return axis >= HT_Z && ht_region_of(&operand->node->image).end[axis] == 1 &&
           (ht_region_of(&stage->result->node->image).end[axis] > 1 || ht_stage_is_fold(stage));
}

#endif
