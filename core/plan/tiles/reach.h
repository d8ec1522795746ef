/* A value's reach is the most of it that any tile of a given size needs, which decides how much
 * memory it gets. footprint.h gives the region that one particular tile needs. */
#ifndef HT_PLAN_TILES_REACH_H
#define HT_PLAN_TILES_REACH_H

#include "plan/stages/schedule.h"

/* Each along x, y and z. */
typedef struct ht_reach {
    int64_t core[3];    /* the tile, or what a resample pass maps it to */
    int64_t margin[3];  /* the halos on each side of that, added up */
    int64_t outside[3]; /* how much of the margin can lie beyond the image's edge */
    int64_t made[3];    /* the extent that is computed or read */
    int64_t held[3];    /* the extent in memory: with the border, and whole blocks */
} ht_reach;

/* By node index, for the caller to free. */
ht_reach *ht_reaches_new(const ht_schedule *schedule, const int64_t tile[3]);

/* The width and height of an OpenCL image that holds the value, its planes one below another. */
void ht_image_extent(const ht_value *value, const ht_reach *reach, int64_t size[2]);

/* Whether the stage reads the operand on another grid than its result's. */
static inline bool ht_stage_maps(const ht_stage *stage, const ht_operand *operand)
{
    return operand->by_head &&
           (ht_stage_pass(stage)->kind == HT_RESAMPLE || ht_node_is_table(operand->value->node));
}

/* Whether the stage repeats the operand's one plane along z. */
static inline bool ht_stage_repeats(const ht_stage *stage, const ht_value *operand)
{
    return operand->node->image.depth == 1 &&
           (stage->result->node->image.depth > 1 || ht_stage_is_fold(stage));
}

#endif
