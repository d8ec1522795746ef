/* Kruskal's algorithm on a part of the image. The caller offers the edges from the lowest up.
 *
 * The lowest edge out of a tree with no terminal and no outlet is in the whole image's forest,
 * whatever lies outside this part. So such a tree gets an owner for good: the terminal or outlet
 * that this edge leads to. Only edges between owners are left for a larger part to decide. */
#ifndef HT_PLUGINS_FOREST_H
#define HT_PLUGINS_FOREST_H

#include <stdint.h>

/* The end of an edge, or an owner: the index of a node or a terminal, or ~label for an outlet. */
typedef int64_t ht_end;

#define HT_NO_OWNER INT64_MIN
#define HT_PLAIN_OUTLET (~(ht_end)0)

typedef struct ht_tree {
    ht_end owner;    /* of a root; a terminal owns itself */
    uint32_t parent; /* a root is its own */
    uint32_t edge;   /* of a root: the caller's name for the edge that gave it an owner */
} ht_tree;

typedef struct ht_forest {
    ht_tree *trees;   /* one for each node */
    uint32_t *groups; /* disjoint sets of owners: 0 is all outlets, and 1 + i is terminal i */
} ht_forest;

typedef enum ht_verdict {
    HT_CLOSES_CYCLE, /* the edge is not in the forest */
    HT_IN_FOREST,
    HT_UNDECIDED /* it joins two owners */
} ht_verdict;

static inline void ht_forest_part_groups(const ht_forest *forest, int64_t terminals)
{
    for (int64_t i = 0; i <= terminals; i++)
        forest->groups[i] = (uint32_t)i;
}

static inline ht_tree *ht_forest_root(const ht_forest *forest, int64_t node)
{
    ht_tree *trees = forest->trees;
    while (trees[node].parent != node)
        node = trees[node].parent = trees[trees[node].parent].parent;
    return &trees[node];
}

static inline ht_end ht_forest_owner(const ht_forest *forest, ht_end end)
{
    return end < 0 ? end : ht_forest_root(forest, end)->owner;
}

static inline uint32_t ht_forest_group(const ht_forest *forest, ht_end owner)
{
    uint32_t *groups = forest->groups, at = owner < 0 ? 0 : (uint32_t)owner + 1;
    while (groups[at] != at)
        at = groups[at] = groups[groups[at]];
    return at;
}

static inline ht_verdict ht_forest_offer(const ht_forest *forest, ht_end from, ht_end to,
                                         uint32_t edge)
{
    ht_tree outlets[2] = {{.owner = from}, {.owner = to}};
    ht_tree *one = from < 0 ? &outlets[0] : ht_forest_root(forest, from);
    ht_tree *other = to < 0 ? &outlets[1] : ht_forest_root(forest, to);
    if (one == other)
        return HT_CLOSES_CYCLE;
    if (one->owner == HT_NO_OWNER && other->owner == HT_NO_OWNER) {
        one->parent = other->parent = one->parent < other->parent ? one->parent : other->parent;
        return HT_IN_FOREST;
    }
    if (one->owner == HT_NO_OWNER || other->owner == HT_NO_OWNER) {
        ht_tree *adopted = one->owner == HT_NO_OWNER ? one : other;
        adopted->owner = adopted == one ? other->owner : one->owner;
        adopted->edge = edge;
        return HT_IN_FOREST;
    }
    uint32_t a = ht_forest_group(forest, one->owner), b = ht_forest_group(forest, other->owner);
    forest->groups[a] = forest->groups[b] = a < b ? a : b;
    return a == b ? HT_CLOSES_CYCLE : HT_UNDECIDED;
}

#endif
