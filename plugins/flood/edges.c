/* Two basins touch along many edges, and only the lowest matters. A small cache of the pairs that
 * were seen last removes most of the others, and Kruskal's algorithm removes the rest. */
#include "edges.h"

enum { CACHE_BITS = 12, STRETCH = 1024 };

typedef struct pair {
    uint64_t basins;
    ht_record *edge;
} pair;

int64_t ht_position_of(const ht_basins *basins, int32_t cell)
{
    const ht_block *block = basins->block;
    const int64_t *size = block->grid->size;
    int32_t at[3];
    ht_locate_cell(basins, cell, at);
    return ((block->z + at[2]) * size[1] + block->y + at[1]) * size[0] + block->x + at[0];
}

bool ht_is_terminal(const ht_basins *basins, int32_t basin)
{
    if (basin < basins->first_minimum)
        return false;
    int32_t at[3];
    ht_locate_cell(basins, (int32_t)basins->origin[basin], at);
    return ht_rim_axes(basins, at);
}

/* The offsets to the neighbours that come after a cell. */
static const int32_t *forward_offsets(const ht_basins *basins)
{
    return basins->offsets + basins->offset_count / 2 + 1;
}

void ht_edge_ends(const ht_basins *basins, int32_t place, ht_end ends[2])
{
    const int32_t cell = place < 0 ? place + HT_MOST_CELLS : place / HT_DIRECTIONS;
    ends[0] = basins->basin[cell];
    if (place >= 0)
        ends[1] = basins->basin[cell + forward_offsets(basins)[place % HT_DIRECTIONS]];
    else if (basins->flood->outlets == HT_AT_PEAKS)
        ends[1] = ~(1 + ht_position_of(basins, cell));
    else
        ends[1] = HT_PLAIN_OUTLET;
}

/* ---- Kruskal's algorithm ---- */

/* Returns the number of terminals. */
static int64_t plant_forest(const ht_basins *basins)
{
    int64_t terminals = 0;
    for (int32_t basin = 0; basin < basins->count; basin++) {
        const ht_end owner = basin < basins->first_minimum   ? ~(ht_end)basins->origin[basin]
                             : ht_is_terminal(basins, basin) ? terminals++
                                                             : HT_NO_OWNER;
        basins->forest.trees[basin] = (ht_tree){owner, basin, (uint32_t)HT_DRAIN_KEY};
    }
    ht_forest_part_groups(&basins->forest, terminals);
    return terminals;
}

static ht_spanning grow_forest(const ht_basins *basins, int64_t count)
{
    ht_sort_records(basins->records, basins->spare, count,
                    ht_flood_gives_labels(basins->flood) ? HT_PLACE : HT_HIGH, HT_HIGH);
    ht_spanning result = {.terminal_count = plant_forest(basins)};
    for (int64_t i = 0; i < count; i++) {
        const ht_record edge = basins->records[i];
        ht_end ends[2];
        ht_edge_ends(basins, edge.words[HT_PLACE], ends);
        const ht_verdict verdict =
            ht_forest_offer(&basins->forest, ends[0], ends[1], edge.words[HT_HIGH]);
        if (verdict != HT_CLOSES_CYCLE)
            basins->records[result.edge_count++] = edge;
        if (verdict == HT_UNDECIDED)
            basins->spare[result.undecided_count++] = edge;
    }
    return result;
}

/* ---- Finding the edges ---- */

static int32_t greater(int32_t a, int32_t b)
{
    return a > b ? a : b;
}

static int32_t lesser(int32_t a, int32_t b)
{
    return a < b ? a : b;
}

/* Lists the lowest edge from each basin to an outlet of its own pixels. Returns their number. */
static int64_t list_outlets(const ht_basins *basins)
{
    const ht_flood *flood = basins->flood;
    if (flood->outlets != HT_AT_MARKER && flood->outlets != HT_AT_PEAKS)
        return 0;
    for (int32_t basin = basins->first_minimum; basin < basins->count; basin++) {
        const int32_t cell = (int32_t)basins->origin[basin], key = basins->keys[cell];
        const int32_t high =
            flood->outlets == HT_AT_MARKER
                ? HT_WALL_KEY
                : greater(ht_key_of((float)ht_height_of(basins, key) + flood->depth), key + 1);
        basins->records[basin - basins->first_minimum] =
            (ht_record){{[HT_PLACE] = cell - HT_MOST_CELLS, [HT_LOW] = key, [HT_HIGH] = high}};
    }
    if (flood->outlets == HT_AT_MARKER)
        for (int32_t cell = basins->first; cell <= basins->last; cell++) {
            if (basins->basin[cell] == HT_WALLS)
                continue;
            int32_t *words = basins->records[basins->basin[cell] - basins->first_minimum].words;
            words[HT_HIGH] =
                lesser(words[HT_HIGH], greater(basins->keys[cell], basins->marker_keys[cell]));
        }
    return basins->count - basins->first_minimum;
}

/* Lists the cells from `start` up to `end` whose neighbour at `offset` is in another basin. */
static int find_borders(const int32_t *basin, int32_t start, int32_t end, int32_t offset,
                        int32_t *cells)
{
    /* For each set of lanes: the lanes in it, and their number. */
    static const ht_keys members[16] = {
        {0}, {0},    {1},    {0, 1},    {2},    {0, 2},    {1, 2},    {0, 1, 2},
        {3}, {0, 3}, {1, 3}, {0, 1, 3}, {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3}};
    static const unsigned char sizes[16] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
    typedef uint64_t halves __attribute__((vector_size(sizeof(ht_keys))));
    int count = 0;
    for (int32_t cell = start; cell < end; cell += HT_LANES_OF_KEYS) {
        const ht_keys a = *(const ht_keys *)(basin + cell);
        const ht_keys b = *(const ht_keys *)(basin + cell + offset);
        const halves bits =
            (halves)((ht_keys){1, 2, 4, 8} & ~((a == b) | (a == HT_WALLS) | (b == HT_WALLS)));
        const uint64_t both = bits[0] | bits[1], set = (both | both >> 32) & 15;
        *(ht_keys *)(cells + count) = members[set] + cell;
        count += sizes[set];
    }
    while (count > 0 && cells[count - 1] >= end)
        count--;
    return count;
}

/* The edge's keys as one number, which sorts as they do. */
static int64_t weight_of(const ht_record *edge)
{
    return edge->words[HT_HIGH] * ((int64_t)1 << 32) + ((int64_t)edge->words[HT_LOW] - INT32_MIN);
}

/* Adds the edges in one direction from these cells, and returns the new end of the list. */
static inline __attribute__((always_inline)) ht_record *add_edges(const ht_basins *basins,
                                                                  pair *cache, const int32_t *cells,
                                                                  int count, int direction,
                                                                  bool strict, ht_record *next)
{
    const int32_t *basin = basins->basin, *keys = basins->keys;
    const int32_t offset = forward_offsets(basins)[direction];
    for (int i = 0; i < count; i++) {
        const int32_t cell = cells[i], a = basin[cell], b = basin[cell + offset];
        const uint64_t both = (uint64_t)lesser(a, b) << 32 | (uint32_t)greater(a, b);
        const ht_record edge = {{[HT_PLACE] = cell * HT_DIRECTIONS + direction,
                                 [HT_LOW] = strict ? lesser(keys[cell], keys[cell + offset]) : 0,
                                 [HT_HIGH] = greater(keys[cell], keys[cell + offset])}};
        pair *known = &cache[both * 0x9e3779b97f4a7c15U >> (64 - CACHE_BITS)];
        if (known->basins != both) {
            *known = (pair){both, next};
            *next++ = edge;
        } else if (strict) {
            const int64_t weight = weight_of(&edge), least = weight_of(known->edge);
            if (weight < least ||
                (weight == least && edge.words[HT_PLACE] < known->edge->words[HT_PLACE]))
                *known->edge = edge;
        } else {
            known->edge->words[HT_HIGH] = lesser(known->edge->words[HT_HIGH], edge.words[HT_HIGH]);
        }
    }
    return next;
}

ht_spanning ht_span_basins(const ht_basins *basins)
{
    pair cache[1 << CACHE_BITS] = {0};
    int32_t cells[STRETCH + HT_LANES_OF_KEYS];
    ht_record *next = basins->records + list_outlets(basins);
    for (int32_t start = 0; start <= basins->last; start += STRETCH)
        for (int direction = 0; direction < basins->offset_count / 2; direction++) {
            const int count =
                find_borders(basins->basin, start, lesser(start + STRETCH, basins->last + 1),
                             forward_offsets(basins)[direction], cells);
            /* A forest has fewer edges than there are cells, so this frees half of the list. */
            if (next - basins->records + count > basins->capacity) {
                next = basins->records + grow_forest(basins, next - basins->records).edge_count;
                memset(cache, 0, sizeof cache);
            }
            next = ht_flood_gives_labels(basins->flood)
                       ? add_edges(basins, cache, cells, count, direction, true, next)
                       : add_edges(basins, cache, cells, count, direction, false, next);
        }
    return grow_forest(basins, next - basins->records);
}
