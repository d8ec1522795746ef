/* Finding a pixel's entry in the notes. A block's rim is its outermost pixels, and its note has an
 * entry for each. Its ring is the pixels just outside it, which lie on its neighbours' rims. */
#ifndef HT_PLUGINS_FLOW_RIM_H
#define HT_PLUGINS_FLOW_RIM_H

#include <halotile/plugin.h>

/* A loop over the outermost pixels of a block, after it has grown by a margin on each side. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define HT_EACH_OUTERMOST(x, y, block, margin)                                                     \
    for (int y = -(margin), last_y = (int)(block)->height - 1 + (margin),                          \
             last_x = (int)(block)->width - 1 + (margin);                                          \
         y <= last_y; y++)                                                                         \
        for (int x = -(margin); x <= last_x;                                                       \
             x = y == -(margin) || y == last_y || x == last_x ? x + 1 : last_x)
/* NOLINTEND(bugprone-macro-parentheses) */
#define HT_EACH_ON_RIM(x, y, block) HT_EACH_OUTERMOST(x, y, block, 0)
#define HT_EACH_ON_RING(x, y, block) HT_EACH_OUTERMOST(x, y, block, 1)

/* The number of entries for a rim. A few of them belong to no pixel. */
static inline int64_t ht_rim_size(int64_t width, int64_t height)
{
    return 2 * (width + height);
}

static inline int32_t ht_rim_index(int64_t x, int64_t y, int64_t width, int64_t height)
{
    return (int32_t)(y == 0 ? x : y == height - 1 ? width + x : 2 * width + (x ? height : 0) + y);
}

/* One visit to a block. It asks the core only once for each note that it needs. */
typedef struct ht_visit {
    const ht_grid *grid;
    const ht_notes *notes;
    int64_t block, x, y, width, height;
    void *nearby[3][3];
    bool asked[3][3];
} ht_visit;

ht_visit ht_visit_block(const ht_grid *grid, const ht_notes *notes, int64_t block);

/* The note of the visited block itself, or NULL. */
void *ht_visit_note(ht_visit *visit);

typedef struct ht_rim_place {
    void *note; /* NULL beyond the image's edge, or if the block made none */
    int64_t block;
    int32_t index;
} ht_rim_place;

/* Finds a pixel of the block's rim or ring. x and y count from the block's first pixel. */
ht_rim_place ht_visit_find(ht_visit *visit, int64_t x, int64_t y);

#endif
