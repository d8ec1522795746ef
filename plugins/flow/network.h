/* Following flow directions through an image, after Barnes (2017).
 *
 * Within a block, the cells are sorted from upstream to downstream. The block's note links each
 * cell of its rim to the cell at which that water leaves the block, and the latter to the rim of
 * the next block. These links are a small network of their own, which is solved in the same order.
 */
#ifndef HT_PLUGINS_FLOW_NETWORK_H
#define HT_PLUGINS_FLOW_NETWORK_H

#include "flow.h"
#include "rim.h"

__extension__ typedef __int128 ht_wide_sum;

/* A cell of a rim. The union is for the filter's use. */
typedef struct ht_rim_node {
    union {
        ht_wide_sum sum;
        struct {
            uint32_t label;
            int32_t earlier_index; /* these two name the node that was followed before this one */
            int64_t earlier_block;
        };
    };
    int32_t link;    /* 1 + the cell that it leads to, or 0 if its water ends in the block */
    int32_t waiting; /* links to this node that are yet to be followed */
    int32_t next;    /* 1 + the next node in the block's list of ready ones, or 0 */
} ht_rim_node;

typedef struct ht_rim_nodes {
    int32_t ready; /* 1 + the first node whose link can be followed, or 0 */
    ht_rim_node nodes[];
} ht_rim_nodes;

static inline ht_rim_node *ht_node_at(ht_rim_place place)
{
    return &((ht_rim_nodes *)place.note)->nodes[place.index];
}

/* The `user` of each pass over the network starts with this. */
typedef struct ht_network {
    const ht_grid *grid;
    const ht_notes *notes;
    ht_compass compass;
    int8_t direction_of[HT_HIGHEST_CODE + 1]; /* by code; -1 for what is no direction */
    char name[64];                            /* of the step that holds the directions */
} ht_network;

/* Fills in the network, and a pass whose first input is the directions. The filter needs
 * `value_bytes` for each cell, and `other_bytes` for its other input and its result. False after a
 * refusal. */
bool ht_network_init(ht_step *step, ht_network *network, int value_bytes, int other_bytes,
                     ht_host_pass *pass);

/* Whether the valid sample is the code of a direction, which is then stored. */
static inline bool ht_network_decode(const ht_network *network, float sample, int *direction)
{
    int code = sample >= 0 && sample <= HT_HIGHEST_CODE ? (int)sample : 0;
    *direction = (int)network->direction_of[code];
    return *direction >= 0 && (float)code == sample;
}

/* The cells of one block and its ring, numbered by ht_cell_at. All arrays are scratch memory. */
typedef struct ht_cells {
    void *values;    /* for the filter: one for each cell and for `sink`, not cleared */
    int32_t *below;  /* the cell that each valid one drains to; `sink` for an outlet */
    int32_t *sorted; /* the block's valid cells, each before the one below it */
    int32_t count;   /* of those */
    int32_t sink;    /* the number after the last cell's */
} ht_cells;

static inline int32_t ht_cell_at(const ht_block *block, int64_t x, int64_t y)
{
    return (int32_t)((y + 1) * block->row + x + 1);
}

/* Fails the job on a sample that is no direction, and on a cycle within the block. */
bool ht_cells_sort(ht_block *block, ht_cells *cells);

/* Makes the block's note, with the links filled in. NULL if the job has failed. Afterwards, `below`
 * holds the last cell of the block on each cell's way out, or `sink` if the way ends in the block.
 */
ht_rim_nodes *ht_cells_make_note(ht_block *block, ht_cells *cells);

/* Where a linked node of the visited block leads. */
ht_rim_place ht_network_target(ht_visit *visit, const ht_rim_node *node);

typedef void ht_follow_function(void *user, ht_rim_place from, ht_rim_place to);

/* Runs the survey, and then calls `follow` on each link between rims, after all the links that lead
 * to it. Fails the job on a cycle. */
bool ht_network_solve(ht_step *step, ht_network *network, const ht_host_pass *survey,
                      ht_follow_function *follow);

#define HT_DIRECTIONS_HELP                                                                         \
    "\n\nDirections are ESRI's codes, as `flowdir` makes them, with 0 for a pit. Any other value " \
    "is an error, and so is a cycle. Water ends at a pit, at nodata and at the image's edge, "     \
    "even on a grid that goes round the globe. Each plane and band is taken alone."

#endif
