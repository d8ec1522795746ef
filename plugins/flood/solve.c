/* Solves a volume by nested dissection. On the way up, the outlines of two halves of a box are
 * merged, and terminals that are not on the box's rim get an owner. The whole volume has no rim, so
 * there all owners are outlets. On the way down, each terminal takes over its owner's fate.
 *
 * The work depends only on the number of terminals, however the water winds, and only the outlines
 * along one path of the recursion are in use at a time. */
#include <math.h>

#include "note.h"

enum { MOST_LEVELS = 72 };

/* A box of blocks. */
typedef struct box {
    int64_t start[3], end[3];
} box;

/* What the way down needs of a box. */
typedef struct part {
    struct part *halves; /* two, or NULL for a block */
    int64_t block, count;
    ht_fate *fates;
} part;

typedef struct buffer {
    void *data;
    int64_t bytes;
} buffer;

typedef struct solver {
    ht_step *step;
    const ht_grid *grid;
    const ht_notes *notes;
    int64_t first_block;
    buffer outlines[MOST_LEVELS][2], work;
} solver;

/* Two outlines, while they become one. */
typedef struct merging {
    const ht_outline *halves;
    ht_outline *whole;
    ht_forest forest;
    uint32_t *nodes[2]; /* for each terminal of a half */
    double *levels;     /* of the links, in the order in which they were offered */
} merging;

static void *reserve(const solver *self, buffer *own, size_t bytes)
{
    if ((int64_t)bytes >= own->bytes) {
        own->bytes = (int64_t)(bytes + bytes / 2 + 1);
        own->data = self->step->keep(self->step, own->bytes, 1);
    }
    return own->data;
}

static bool is_on_rim(const ht_grid *grid, const box *area, int64_t position)
{
    for (int axis = 0; axis < 3; position /= grid->size[axis++]) {
        const int64_t at = position % grid->size[axis];
        if (at > 0 && (at == area->start[axis] * grid->block[axis] ||
                       at == area->end[axis] * grid->block[axis]))
            return true;
    }
    return false;
}

/* Makes one node of each position in either half. */
static void merge_terminals(const ht_grid *grid, const box *area, const merging *merge)
{
    ht_outline *whole = merge->whole;
    int64_t next[2] = {0, 0};
    for (uint32_t node = 0;; node++) {
        int64_t heads[2];
        for (int side = 0; side < 2; side++)
            heads[side] = next[side] < merge->halves[side].terminal_count
                              ? merge->halves[side].positions[next[side]]
                              : INT64_MAX;
        const int64_t position = heads[0] < heads[1] ? heads[0] : heads[1];
        if (position == INT64_MAX)
            break;
        for (int side = 0; side < 2; side++)
            if (heads[side] == position)
                merge->nodes[side][next[side]++] = node;
        merge->forest.trees[node] = (ht_tree){.owner = HT_NO_OWNER, .parent = node};
        if (is_on_rim(grid, area, position)) {
            merge->forest.trees[node].owner = whole->terminal_count;
            whole->positions[whole->terminal_count++] = position;
        }
    }
    ht_forest_part_groups(&merge->forest, whole->terminal_count);
}

static bool comes_before(const ht_link *a, const ht_link *b)
{
    return a->high != b->high ? a->high < b->high
           : a->low != b->low ? a->low < b->low
                              : a->place < b->place;
}

static void merge_links(const merging *merge)
{
    const ht_outline *halves = merge->halves;
    int64_t next[2] = {0, 0};
    merge->levels[0] = -INFINITY; /* for a node that no link gives an owner */
    for (uint32_t turn = 1; turn <= halves[0].link_count + halves[1].link_count; turn++) {
        const int side = next[0] == halves[0].link_count ||
                         (next[1] < halves[1].link_count &&
                          comes_before(&halves[1].links[next[1]], &halves[0].links[next[0]]));
        ht_link link = halves[side].links[next[side]++];
        merge->levels[turn] = link.high;
        for (int end = 0; end < 2; end++)
            if (link.ends[end] >= 0)
                link.ends[end] = merge->nodes[side][link.ends[end]];
        if (ht_forest_offer(&merge->forest, link.ends[0], link.ends[1], turn) != HT_UNDECIDED)
            continue;
        for (int end = 0; end < 2; end++)
            link.ends[end] = ht_forest_owner(&merge->forest, link.ends[end]);
        merge->whole->links[merge->whole->link_count++] = link;
    }
}

static void write_fates(const merging *merge)
{
    for (int side = 0; side < 2; side++)
        for (int64_t i = 0; i < merge->halves[side].terminal_count; i++) {
            const ht_tree *root = ht_forest_root(&merge->forest, merge->nodes[side][i]);
            merge->halves[side].fates[i] =
                (ht_fate){merge->levels[root->edge],
                          root->owner == HT_NO_OWNER ? HT_PLAIN_OUTLET : root->owner};
        }
}

/* The whole's positions and links go into `memory`. Returns false if the job has failed. */
static bool merge_outlines(solver *self, const box *area, const ht_outline halves[2],
                           buffer *memory, ht_outline *whole)
{
    const int64_t nodes = halves[0].terminal_count + halves[1].terminal_count;
    const int64_t links = halves[0].link_count + halves[1].link_count;
    if (nodes >= INT32_MAX) {
        self->step->refuse(self->step, NULL, "a cut through the image has too many pixels");
        return false;
    }
    *whole = (ht_outline){
        .positions = reserve(self, memory, nodes * sizeof(int64_t) + links * sizeof(ht_link))};
    merging merge = {.halves = halves, .whole = whole};
    merge.levels = reserve(self, &self->work,
                           (links + 1) * sizeof(double) +
                               (nodes + 1) * (sizeof(ht_tree) + 2 * sizeof(uint32_t)));
    if (!whole->positions || !merge.levels)
        return false;
    whole->links = (ht_link *)(whole->positions + nodes);
    merge.forest.trees = (ht_tree *)(merge.levels + links + 1);
    merge.forest.groups = (uint32_t *)(merge.forest.trees + nodes);
    merge.nodes[0] = merge.forest.groups + nodes + 1;
    merge.nodes[1] = merge.nodes[0] + halves[0].terminal_count;
    merge_terminals(self->grid, area, &merge);
    merge_links(&merge);
    write_fates(&merge);
    whole->fates = self->step->keep(self->step, whole->terminal_count + 1, sizeof(ht_fate));
    return whole->fates != NULL;
}

/* The longest axis with more than one block, or -1. */
static int axis_to_cut(const ht_grid *grid, const box *area)
{
    int best = -1;
    int64_t longest = 0;
    for (int axis = 0; axis < 3; axis++) {
        const int64_t blocks = area->end[axis] - area->start[axis];
        if (blocks > 1 && blocks * grid->block[axis] > longest) {
            longest = blocks * grid->block[axis];
            best = axis;
        }
    }
    return best;
}

/* NOLINTNEXTLINE(misc-no-recursion): each level halves the box */
static bool go_up(solver *self, const box *area, int level, int side, part *own,
                  ht_outline *outline)
{
    const int64_t *count = self->grid->count, *start = area->start;
    const int axis = axis_to_cut(self->grid, area);
    if (axis < 0) {
        own->block = self->first_block + (start[2] * count[1] + start[1]) * count[0] + start[0];
        *outline = ((ht_flood_note *)self->notes->of(self->notes, own->block, NULL))->outline;
    } else {
        box areas[2] = {*area, *area};
        areas[0].end[axis] = areas[1].start[axis] = (start[axis] + area->end[axis]) / 2;
        ht_outline halves[2];
        own->halves = self->step->keep(self->step, 2, sizeof(part));
        if (!own->halves || !go_up(self, &areas[0], level + 1, 0, &own->halves[0], &halves[0]) ||
            !go_up(self, &areas[1], level + 1, 1, &own->halves[1], &halves[1]) ||
            !merge_outlines(self, area, halves, &self->outlines[level][side], outline))
            return false;
    }
    own->count = outline->terminal_count;
    own->fates = outline->fates;
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void go_down(const solver *self, const part *whole)
{
    if (!whole->halves) {
        /* This tells the core that the note was in use, so that it keeps to its memory. */
        self->notes->of(self->notes, whole->block, NULL);
        return;
    }
    for (const part *half = whole->halves; half < whole->halves + 2; half++) {
        for (ht_fate *fate = half->fates; fate < half->fates + half->count; fate++)
            if (fate->owner >= 0) {
                const ht_fate owners = whole->fates[fate->owner];
                *fate = (ht_fate){owners.level > fate->level ? owners.level : fate->level,
                                  owners.owner};
            }
        go_down(self, half);
    }
}

bool ht_flood_solve(ht_step *step, const ht_grid *grid, const ht_notes *notes)
{
    solver self = {.step = step, .grid = grid, .notes = notes};
    const box volume = {.end = {grid->count[0], grid->count[1], grid->count[2]}};
    for (; self.first_block < grid->blocks; self.first_block += grid->blocks_in_volume) {
        part whole = {0};
        ht_outline outline;
        if (!go_up(&self, &volume, 0, 0, &whole, &outline))
            return false;
        go_down(&self, &whole);
    }
    return true;
}
