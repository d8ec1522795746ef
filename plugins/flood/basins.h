/* A block, divided into the basins of its local minima.
 *
 * The edge from a pixel to its lowest neighbour is always in the forest, so a basin can stand for
 * all its pixels, and few edges are left to sort. The survey and the painting pass find the same
 * basins with the same numbers.
 *
 * A block's box is the block and the first pixels of the blocks after it. Its cells are the box and
 * a frame of one pixel around that. Its rim is the pixels that are also in other boxes. */
#ifndef HT_PLUGINS_BASINS_H
#define HT_PLUGINS_BASINS_H

#include <string.h>

#include "flood.h"
#include "forest.h"
#include "sort.h"

/* A key is an integer that sorts like a height. Water never enters a wall and leaves by a drain. */
enum { HT_WALL_KEY = INT32_MAX, HT_DRAIN_KEY = INT32_MIN };
/* The first basins are all walls, and all drains. */
enum { HT_WALLS, HT_DRAINS, HT_FIRST_SEED };
/* Cell arrays have room for this many cells after their last. */
enum { HT_LANES_OF_KEYS = 4, HT_SLACK = 16 };
enum { HT_MOST_CELLS = 1 << 26 };

typedef int32_t ht_keys __attribute__((vector_size(4 * HT_LANES_OF_KEYS), aligned(4), may_alias));

typedef struct ht_basins {
    const ht_flood *flood;
    const ht_block *block;
    int32_t side[3];           /* of the box */
    bool before[3], after[3];  /* whether another block lies that way */
    int32_t row, plane, cells; /* the steps along y and z, and the number of cells */
    int32_t first, last;       /* the cells of the box's first and last pixels */
    int32_t offsets[27];       /* to a cell's neighbours and itself, in raster order */
    unsigned char moves[27];   /* for each offset, a bit for each axis that it moves along */
    int offset_count;

    int32_t *keys, *marker_keys;  /* for each cell */
    double *heights;              /* for wide heights: the height of each key */
    int32_t *basin;               /* for each cell */
    int32_t count, first_minimum; /* basins before the first minimum are seeds */
    uint32_t *origin;  /* for each basin: the label of a seed, or the cell of a minimum */
    int32_t *pointers; /* for each basin, and then `basin` itself */

    double *answers; /* for painting: each basin's level or label */

    /* For the survey, and for sorting wide heights. */
    ht_record *records, *spare;
    int64_t capacity;
    ht_forest forest;
} ht_basins;

/* The cells of the grid's largest block. */
int64_t ht_most_cells(const ht_grid *grid);

/* The scratch memory that a block of so many cells needs. */
int64_t ht_basins_bytes(const ht_flood *flood, int64_t cells, bool painting);

/* Divides a block, whose `user` is the ht_flood, in its scratch memory. */
ht_basins ht_find_basins(const ht_block *block, bool painting);

/* The part of that which fills in the keys. */
void ht_make_keys(const ht_basins *basins);

/* Where a cell of the box lies in the block. */
static inline void ht_locate_cell(const ht_basins *basins, int32_t cell, int32_t at[3])
{
    cell -= basins->first;
    at[2] = cell / basins->plane;
    at[1] = cell % basins->plane / basins->row;
    at[0] = cell % basins->plane % basins->row;
}

/* A bit for each axis along which the pixel is in another box too. */
static inline unsigned ht_rim_axes(const ht_basins *basins, const int32_t at[3])
{
    unsigned axes = 0;
    for (int axis = 0; axis < 3; axis++)
        if ((basins->before[axis] && at[axis] == 0) ||
            (basins->after[axis] && at[axis] == basins->side[axis] - 1))
            axes |= 1U << axis;
    return axes;
}

/* The key of a float is its magnitude's bits, with its sign. */
static inline int32_t ht_key_of(float height)
{
    int32_t bits;
    memcpy(&bits, &height, sizeof bits);
    return bits < 0 ? -(bits & INT32_MAX) : bits;
}

static inline double ht_height_of(const ht_basins *basins, int32_t key)
{
    if (basins->flood->wide)
        return basins->heights[key];
    const int32_t bits = key < 0 ? -key | INT32_MIN : key;
    float height;
    memcpy(&height, &bits, sizeof height);
    return height;
}

/* Each lane of `condition` is all ones or all zeros. */
static inline ht_keys ht_choose(ht_keys condition, ht_keys yes, ht_keys no)
{
    return (yes & condition) | (no & ~condition);
}

#endif
