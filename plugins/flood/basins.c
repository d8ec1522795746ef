/* Each cell points to its lowest neighbour, and pointer jumping then takes it to its basin.
 *
 * Basins and cells are in one array of pointers, with the basins first. A basin points to itself,
 * so a jump needs no test of whether it has arrived. */
#include "basins.h"

#include <stdlib.h>

enum { REMEMBERED_SEEDS = 1024 };

/* ---- Layout ---- */

int64_t ht_most_cells(const ht_grid *grid)
{
    return (grid->block[0] + 3) * (grid->block[1] + 3) *
           (grid->size[2] > 1 ? grid->block[2] + 3 : 1);
}

static void *take(char *memory, int64_t *used, int64_t count, size_t size)
{
    void *start = memory ? memory + *used : NULL;
    *used += (count * (int64_t)size + 15) / 16 * 16;
    return start;
}

/* Returns the bytes that the arrays take. Most are sized for the worst case and hardly touched. */
static int64_t lay_out(ht_basins *self, char *memory, int64_t cells, bool painting)
{
    const ht_flood *flood = self->flood;
    const int64_t room = cells + HT_SLACK, images = flood->outlets == HT_AT_MARKER ? 2 : 1;
    int64_t used = 0;
    self->keys = take(memory, &used, images * room, sizeof *self->keys);
    self->pointers = take(memory, &used, 2 * room, sizeof *self->pointers);
    self->origin = take(memory, &used, room, sizeof *self->origin);
    if (memory) {
        self->marker_keys = self->keys + room;
        self->basin = self->pointers + room;
    }
    if (flood->wide)
        self->heights = take(memory, &used, images * room, sizeof *self->heights);
    if (flood->wide || !painting) {
        self->capacity = 2 * room;
        self->records = take(memory, &used, self->capacity, sizeof *self->records);
        self->spare = take(memory, &used, self->capacity, sizeof *self->spare);
    }
    if (painting) {
        self->answers = take(memory, &used, room, sizeof *self->answers);
    } else {
        self->forest.trees = take(memory, &used, room, sizeof *self->forest.trees);
        self->forest.groups = take(memory, &used, room, sizeof *self->forest.groups);
    }
    return used;
}

int64_t ht_basins_bytes(const ht_flood *flood, int64_t cells, bool painting)
{
    return lay_out(&(ht_basins){.flood = flood}, NULL, cells, painting);
}

static void measure(ht_basins *self)
{
    const ht_block *block = self->block;
    const int64_t start[3] = {block->x, block->y, block->z};
    const int64_t size[3] = {block->width, block->height, block->depth};
    for (int axis = 0; axis < 3; axis++) {
        self->before[axis] = start[axis] > 0;
        self->after[axis] = start[axis] + size[axis] < block->grid->size[axis];
        self->side[axis] = (int32_t)size[axis] + self->after[axis];
    }
    const int deep = block->grid->size[2] > 1;
    self->row = self->side[0] + 2;
    self->plane = self->row * (self->side[1] + 2);
    self->cells = self->plane * (self->side[2] + 2 * deep);
    self->first = deep * self->plane + self->row + 1;
    self->last = self->cells - 1 - self->first;
    for (int z = -deep; z <= deep; z++)
        for (int y = -1; y <= 1; y++)
            for (int x = -1; x <= 1; x++)
                if (self->flood->diagonal || abs(x) + abs(y) + abs(z) <= 1) {
                    self->moves[self->offset_count] = abs(x) | abs(y) << 1 | abs(z) << 2;
                    self->offsets[self->offset_count++] = z * self->plane + y * self->row + x;
                }
}

/* ---- Pointing downhill ---- */

/* The pointer that leads to cell 0. */
static int32_t base_of(const ht_basins *self)
{
    return (int32_t)(self->basin - self->pointers);
}

/* Of equally low cells the first wins, so pointers make no cycle. `count` is a constant. */
static inline __attribute__((always_inline)) void descend_among(const ht_basins *self, int count)
{
    const ht_keys zero = {0}, lanes = {0, 1, 2, 3};
    const int32_t *keys = self->keys, base = base_of(self), last = self->last;
    int32_t *basin = self->basin, offsets[27];
    ht_keys steps[27];
    for (int k = 0; k < count; k++) {
        offsets[k] = self->offsets[k];
        steps[k] = lanes + base + offsets[k];
    }
    for (int32_t cell = self->first; cell <= last; cell += HT_LANES_OF_KEYS) {
        const int32_t *centre = keys + cell;
        ht_keys lowest = *(const ht_keys *)(centre + offsets[0]), step = steps[0];
#pragma GCC unroll 8
        for (int k = 1; k < count; k++) {
            const ht_keys key = *(const ht_keys *)(centre + offsets[k]), lower = key < lowest;
            lowest = ht_choose(lower, key, lowest);
            step = ht_choose(lower, steps[k], step);
        }
        const ht_keys own = *(const ht_keys *)centre;
        step = ht_choose(own == HT_WALL_KEY, zero + HT_WALLS, step + cell);
        *(ht_keys *)(basin + cell) = ht_choose(own == HT_DRAIN_KEY, zero + HT_DRAINS, step);
    }
}

static void descend(const ht_basins *self)
{
    if (self->offset_count == 9)
        descend_among(self, 9);
    else if (self->offset_count == 5)
        descend_among(self, 5);
    else if (self->offset_count == 7)
        descend_among(self, 7);
    else
        descend_among(self, 27);
    for (int32_t cell = 0; cell < self->first; cell++) {
        const int32_t far = self->cells - 1 - cell;
        self->basin[cell] = self->keys[cell] == HT_WALL_KEY ? HT_WALLS : HT_DRAINS;
        self->basin[far] = self->keys[far] == HT_WALL_KEY ? HT_WALLS : HT_DRAINS;
    }
}

/* All boxes must agree on a pixel of the rim, though none sees all its neighbours. For labels it is
 * therefore a terminal. For levels any way down will do, so it may descend along the rim, which
 * leaves far fewer terminals. */
static void hold_to_rim(const ht_basins *self, const int32_t at[3], unsigned axes)
{
    const int32_t cell = self->first + at[2] * self->plane + at[1] * self->row + at[0];
    if (self->basin[cell] < HT_FIRST_SEED)
        return;
    int32_t lowest = cell;
    for (int k = 0; k < self->offset_count && !ht_flood_gives_labels(self->flood); k++) {
        const int32_t other = cell + self->offsets[k];
        if (!(self->moves[k] & axes) &&
            (self->keys[other] < self->keys[lowest] ||
             (self->keys[other] == self->keys[lowest] && other < lowest)))
            lowest = other;
    }
    self->basin[cell] = base_of(self) + lowest;
}

static void hold_rim(const ht_basins *self)
{
    const int32_t end = self->side[0] - 1;
    int32_t at[3];
    for (at[2] = 0; at[2] < self->side[2]; at[2]++)
        for (at[1] = 0; at[1] < self->side[1]; at[1]++)
            for (at[0] = 0; at[0] <= end;) {
                const unsigned axes = ht_rim_axes(self, at);
                if (axes)
                    hold_to_rim(self, at, axes);
                at[0] = axes > 1 || at[0] == end ? at[0] + 1 : end;
            }
}

/* ---- Numbering ---- */

static int32_t add_basin(ht_basins *self, uint32_t origin)
{
    self->origin[self->count] = origin;
    self->pointers[self->count] = self->count;
    return self->count++;
}

/* The pixels of one label mostly get one basin. It does no harm if they get several. */
static void plant_seeds(ht_basins *self)
{
    const ht_block *block = self->block;
    int32_t recent[REMEMBERED_SEEDS] = {0};
    for (int64_t z = 0; z < self->side[2]; z++)
        for (int64_t y = 0; y < self->side[1]; y++) {
            const uint32_t *labels = (uint32_t *)block->in[1] + z * block->plane + y * block->row;
            int32_t *basin = self->basin + self->first + z * self->plane + y * self->row;
            for (int32_t x = 0; x < self->side[0]; x++) {
                if (!labels[x] || basin[x] == HT_WALLS)
                    continue;
                int32_t *known = &recent[labels[x] % REMEMBERED_SEEDS];
                if (self->origin[*known] != labels[x])
                    *known = add_basin(self, labels[x]);
                basin[x] = *known;
            }
        }
}

/* Walks from a cell to its basin, and points all cells on the way to that. */
static void walk(int32_t *pointers, int32_t base, int32_t from)
{
    int32_t basin = from;
    while (basin >= base)
        basin = pointers[basin];
    while (from >= base) {
        const int32_t next = pointers[from];
        pointers[from] = basin;
        from = next;
    }
}

/* A jump in raster order takes a cell to the end of any path that leads backwards, and one in the
 * opposite order does the same for paths that lead forwards. Few cells are left after that. */
static void follow_pointers(ht_basins *self)
{
    int32_t *pointers = self->pointers;
    const int32_t base = base_of(self), first = base + self->first, last = base + self->last;
    for (int32_t at = first; at <= last; at++)
        pointers[at] = pointers[at] == at ? add_basin(self, at - base) : pointers[pointers[at]];
    for (int32_t at = last; at >= first; at--)
        pointers[at] = pointers[pointers[at]];
    for (int32_t at = first; at <= last; at++) {
        pointers[at] = pointers[pointers[at]];
        if (pointers[at] >= base)
            walk(pointers, base, at);
    }
}

ht_basins ht_find_basins(const ht_block *block, bool painting)
{
    ht_basins self = {.flood = block->user, .block = block};
    measure(&self);
    lay_out(&self, block->scratch, self.cells, painting);
    ht_make_keys(&self);
    descend(&self);
    hold_rim(&self);
    while (self.count < HT_FIRST_SEED)
        add_basin(&self, 0);
    if (self.flood->outlets == HT_AT_SEEDS)
        plant_seeds(&self);
    self.first_minimum = self.count;
    follow_pointers(&self);
    return self;
}
