/* A note holds the runs on a block's rim, row by row. Runs of two blocks then meet just as those of
 * one block do, and a second union-find, over places, makes the objects. */
#include "rims.h"

/* ---- Notes ---- */

typedef struct copying {
    const ht_parts *parts;
    ht_runs *to;
    uint32_t count;
} copying;

static void count_run(void *user, int64_t row, uint32_t run)
{
    (void)row, (void)run;
    ((copying *)user)->count++;
}

static void copy_run(void *user, int64_t row, uint32_t run)
{
    copying *self = user;
    const ht_runs *from = &self->parts->all;
    ht_run copy = from->runs[run];
    copy.part = self->parts->rim_numbers[copy.part];
    if (from->values)
        self->to->values[self->count] = from->values[run];
    self->to->runs[self->count++] = copy;
    self->to->row_starts[row + 1]++;
}

ht_rim *ht_note_rim(ht_block *block, const ht_parts *parts, int64_t extra_bytes)
{
    copying counted = {.parts = parts};
    ht_visit_rim_runs(block->grid, &parts->all, count_run, &counted);
    const int64_t rows = block->height * block->depth;
    const size_t values_at = sizeof(ht_rim) + (extra_bytes + 7) / 8 * 8;
    const size_t runs_at = values_at + (parts->all.values ? counted.count * sizeof(double) : 0);
    const size_t rows_at = runs_at + counted.count * sizeof(ht_run);
    char *note = block->note(block, (int64_t)(rows_at + (rows + 1) * sizeof(uint32_t)));
    if (!note)
        return NULL;
    ht_rim *rim = (ht_rim *)note;
    *rim = (ht_rim){.runs = parts->all, .count = parts->rim_count, .extra = rim + 1};
    rim->runs.values = parts->all.values ? (double *)(note + values_at) : NULL;
    rim->runs.runs = (ht_run *)(note + runs_at);
    rim->runs.row_starts = (uint32_t *)(note + rows_at);
    ht_visit_rim_runs(block->grid, &parts->all, copy_run, &(copying){parts, &rim->runs, 0});
    for (int64_t row = 0; row < rows; row++)
        rim->runs.row_starts[row + 1] += rim->runs.row_starts[row];
    return rim;
}

/* ---- Rows that meet across blocks ---- */

typedef struct overlap {
    int64_t first, end; /* the coordinates in one block that have a neighbour in the other */
    int64_t shift;      /* what to add to them to get that neighbour's, in its own block */
} overlap;

/* Along one axis, for the neighbour that lies `step` pixels on. */
static overlap overlap_of(int64_t origin, int64_t side, int64_t other_origin, int64_t other_side,
                          int step)
{
    const int64_t shift = origin + step - other_origin;
    return (overlap){shift < 0 ? -shift : 0, other_side - shift < side ? other_side - shift : side,
                     shift};
}

static void visit_two_blocks(const ht_runs *a, const ht_runs *b, bool diagonal,
                             ht_pair_visitor *visit, void *user)
{
    const bool beside = a->x != b->x;
    for (int dz = -1; dz <= 1; dz++)
        for (int dy = -1; dy <= 1; dy++) {
            if (!diagonal && beside + (dy != 0) + (dz != 0) != 1)
                continue;
            const overlap ys = overlap_of(a->y, a->height, b->y, b->height, dy);
            const overlap zs = overlap_of(a->z, a->depth, b->z, b->depth, dz);
            for (int64_t z = zs.first; z < zs.end; z++)
                for (int64_t y = ys.first; y < ys.end; y++)
                    visit(user, &(ht_row_pair){ht_row_at(a, y, z),
                                               ht_row_at(b, y + ys.shift, z + zs.shift),
                                               diagonal || beside});
        }
}

void ht_visit_rim_pairs(const ht_objects *objects, ht_pair_visitor *visit, void *user)
{
    enum { EARLIER_NEIGHBOURS = 13 }; /* in the raster order of a cube of 3 x 3 x 3 blocks */
    const ht_grid *grid = objects->grid;
    const int64_t across = grid->count[0], down = grid->count[1];
    for (int64_t index = 0; index < grid->blocks; index++) {
        const int64_t at = index % grid->blocks_in_volume;
        const ht_rim *rim = ht_rim_of(objects, index);
        for (int k = 0; rim->count && k < EARLIER_NEIGHBOURS; k++) {
            const int dx = k % 3 - 1, dy = k / 3 % 3 - 1, dz = k / 9 - 1;
            const int64_t x = at % across + dx, y = at / across % down + dy,
                          z = at / across / down + dz;
            if (x < 0 || x >= across || y < 0 || y >= down || z < 0 ||
                (!objects->diagonal && dx * dx + dy * dy + dz * dz > 1))
                continue;
            const ht_rim *other = ht_rim_of(objects, index - at + (z * down + y) * across + x);
            visit_two_blocks(&rim->runs, &other->runs, objects->diagonal, visit, user);
        }
    }
}

/* ---- Objects ---- */

static int64_t root_of(int64_t *parents, int64_t place)
{
    while (parents[place] != place)
        place = parents[place] = parents[parents[place]];
    return place;
}

static inline void merge_places(void *user, const ht_row_pair *pair, uint32_t a, uint32_t b)
{
    int64_t *parents = user;
    if (!ht_runs_match(pair, a, b))
        return;
    const int64_t ours = root_of(parents, ht_place_of(&pair->a, a));
    const int64_t theirs = root_of(parents, ht_place_of(&pair->b, b));
    parents[ours] = parents[theirs] = ours < theirs ? ours : theirs;
}

static void merge_rows(void *user, const ht_row_pair *pair)
{
    ht_visit_contacts(pair, merge_places, user);
}

bool ht_find_objects(ht_step *step, const ht_host_pass *survey, bool diagonal, ht_objects *objects)
{
    const ht_grid *grid = survey->grid;
    *objects =
        (ht_objects){.grid = grid, .notes = step->survey(step, survey), .diagonal = diagonal};
    if (!objects->notes || grid->checking)
        return objects->notes != NULL;
    for (int64_t index = 0; index < grid->blocks; index++) {
        ht_rim *rim = ht_rim_of(objects, index);
        rim->first_place = objects->places;
        objects->places += rim->count;
    }
    int64_t *roots = objects->roots = step->keep(step, objects->places, sizeof *roots);
    if (!roots)
        return false;
    for (int64_t index = 0, place = 0; index < grid->blocks; index++)
        for (int64_t end = place + ht_rim_of(objects, index)->count; place < end; place++)
            roots[place] = place;
    ht_visit_rim_pairs(objects, merge_rows, roots);
    /* A parent comes before its children, so it already points at the root. */
    for (int64_t index = 0, place = 0; index < grid->blocks; index++)
        for (int64_t end = place + ht_rim_of(objects, index)->count; place < end; place++)
            roots[place] = roots[roots[place]];
    return true;
}
