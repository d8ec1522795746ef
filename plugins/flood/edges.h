/* The minimum spanning forest of a block's basins.
 *
 * An edge is a record of the keys of its higher and its lower pixel, and its place: 16 times its
 * first cell plus its direction. The edge from a minimum to its own outlet has that cell less
 * HT_MOST_CELLS as its place. Labels depend on how ties fall, so for them edges are ordered by all
 * three words, which is the same order in every block. For levels the higher key is enough. */
#ifndef HT_PLUGINS_FLOOD_EDGES_H
#define HT_PLUGINS_FLOOD_EDGES_H

#include "basins.h"

enum { HT_DIRECTIONS = 16 };

typedef struct ht_spanning {
    int64_t terminal_count;
    int64_t edge_count;      /* the first `records`, in order: the edges that close no cycle */
    int64_t undecided_count; /* the first `spare` records, in order: those between owners */
} ht_spanning;

/* Grows `basins->forest`, whose trees name an edge by its higher key. */
ht_spanning ht_span_basins(const ht_basins *basins);

/* An edge's basins, or its basin and its outlet. */
void ht_edge_ends(const ht_basins *basins, int32_t place, ht_end ends[2]);

bool ht_is_terminal(const ht_basins *basins, int32_t basin);

/* The index of a cell's pixel in its volume. */
int64_t ht_position_of(const ht_basins *basins, int32_t cell);

#endif
