/* The part that holds an object's first pixel *leads* the object, and an interior part leads
 * itself. A survey counts the leaders that start in each row of each block. A running sum of those
 * counts, in raster order, gives the first label of each row, from which a block counts on. */
#include "label.h"

#include <inttypes.h>
#include <string.h>

#include "classes.h"
#include "rims.h"

#define INVALID_LABEL UINT32_MAX
#define MOST_OBJECTS (UINT32_MAX - 1)

/* Where a part on the rim starts. A note has one for each, and then a number for each row: at first
 * how many leaders start there, and later the label of the first of them. */
typedef struct rim_start {
    uint32_t row, x;
    uint32_t rank; /* among the parts that start in the row, and later among the leaders */
    bool leads;
} rim_start;

typedef struct labelling {
    ht_part_rule rule;
    bool may_be_invalid;
    ht_objects objects;
    int64_t *of_root; /* at first the position of each object's first pixel, and later its label */
} labelling;

static uint32_t *row_numbers(const ht_rim *rim)
{
    return (uint32_t *)((rim_start *)rim->extra + rim->count);
}

static bool survey(ht_block *block)
{
    const labelling *self = block->user;
    const ht_parts parts = ht_find_parts(block, block->in[0], self->rule);
    const int64_t rows = block->height * block->depth;
    const ht_rim *rim = ht_note_rim(
        block, &parts, (int64_t)(parts.rim_count * sizeof(rim_start) + rows * sizeof(uint32_t)));
    if (!rim)
        return false;
    rim_start *starts = rim->extra;
    for (uint32_t row = 0, run = 0, part = 0; row < rows; row++) {
        const uint32_t first = part;
        for (; run < parts.all.row_starts[row + 1]; run++) {
            if (parts.all.runs[run].part != part)
                continue;
            if (parts.rim_numbers[part] != HT_INTERIOR)
                *starts++ = (rim_start){row, parts.all.runs[run].start, part - first, false};
            part++;
        }
        row_numbers(rim)[row] = part - first;
    }
    return true;
}

/* ---- Solving ---- */

static int64_t position_of(const ht_grid *grid, const ht_runs *block, const rim_start *start)
{
    const int64_t y = block->y + start->row % block->height,
                  z = block->z + start->row / block->height;
    return (z * grid->size[1] + y) * grid->size[0] + block->x + start->x;
}

static void find_first_pixels(const labelling *self, const ht_rim *rim)
{
    const rim_start *starts = rim->extra;
    for (uint32_t k = 0; k < rim->count; k++) {
        const int64_t place = rim->first_place + k, root = self->objects.roots[place];
        const int64_t position = position_of(self->objects.grid, &rim->runs, &starts[k]);
        if (root == place || position < self->of_root[root])
            self->of_root[root] = position;
    }
}

static void count_only_leaders(const labelling *self, const ht_rim *rim)
{
    rim_start *starts = rim->extra;
    for (uint32_t k = 0, followers = 0; k < rim->count; k++) {
        rim_start *start = &starts[k];
        if (k > 0 && start->row != starts[k - 1].row)
            followers = 0;
        start->leads = position_of(self->objects.grid, &rim->runs, start) ==
                       self->of_root[self->objects.roots[rim->first_place + k]];
        start->rank -= followers;
        followers += !start->leads;
        row_numbers(rim)[start->row] -= !start->leads;
    }
}

/* Numbers plane `z` of the row of blocks that starts at `first`, and returns the new count of
 * objects. `sums` has room for a block's height. This asks for each note twice, not once for each
 * row of pixels, because notes may be on disk. */
static int64_t number_rows(const ht_objects *objects, int64_t first, int64_t z, int64_t count,
                           int64_t *sums)
{
    const int64_t height = ht_rim_of(objects, first)->runs.height;
    const int64_t end = first + objects->grid->count[0];
    memset(sums, 0, height * sizeof *sums);
    for (int64_t index = first; index < end; index++) {
        const uint32_t *numbers = row_numbers(ht_rim_of(objects, index)) + z * height;
        for (int64_t y = 0; y < height; y++)
            sums[y] += numbers[y];
    }
    for (int64_t y = 0; y < height; y++)
        sums[y] = count += sums[y];
    for (int64_t index = end - 1; index >= first; index--) {
        uint32_t *numbers = row_numbers(ht_rim_of(objects, index)) + z * height;
        for (int64_t y = 0; y < height; y++) {
            sums[y] -= numbers[y];
            numbers[y] = (uint32_t)(sums[y] + 1);
        }
    }
    return count;
}

static int64_t number_volume(const ht_objects *objects, int64_t volume, int64_t *sums)
{
    const ht_grid *grid = objects->grid;
    int64_t count = 0;
    for (int64_t z = 0; z < grid->size[2]; z++)
        for (int64_t down = 0; down < grid->count[1]; down++) {
            const int64_t first = (z / grid->block[2] * grid->count[1] + down) * grid->count[0];
            count = number_rows(objects, volume * grid->blocks_in_volume + first,
                                z % grid->block[2], count, sums);
        }
    return count;
}

static void label_leaders(const labelling *self, const ht_rim *rim)
{
    const rim_start *starts = rim->extra;
    for (uint32_t k = 0; k < rim->count; k++)
        if (starts[k].leads)
            self->of_root[self->objects.roots[rim->first_place + k]] =
                row_numbers(rim)[starts[k].row] + starts[k].rank;
}

static bool solve(ht_step *step, labelling *self)
{
    const ht_objects *objects = &self->objects;
    const ht_grid *grid = objects->grid;
    int64_t *sums = step->allocate(step, grid->block[1], sizeof *sums);
    if (!sums || !(self->of_root = step->keep(step, objects->places, sizeof *self->of_root)))
        return false;
    for (int64_t index = 0; index < grid->blocks; index++)
        find_first_pixels(self, ht_rim_of(objects, index));
    for (int64_t index = 0; index < grid->blocks; index++)
        count_only_leaders(self, ht_rim_of(objects, index));
    for (int64_t volume = 0; volume < grid->volumes; volume++) {
        const int64_t count = number_volume(objects, volume, sums);
        if (count > MOST_OBJECTS)
            return step->refuse(step, NULL,
                                "there are %" PRId64 " objects, but uint32 labels can number only "
                                "%u; `discard` the smallest first, or crop the image",
                                count, MOST_OBJECTS);
    }
    for (int64_t index = 0; index < grid->blocks; index++)
        label_leaders(self, ht_rim_of(objects, index));
    return true;
}

/* ---- Painting ---- */

/* Replaces each part's rim number with its label. */
static void label_parts(const labelling *self, const ht_rim *rim, const ht_parts *parts)
{
    const rim_start *starts = rim->extra;
    const ht_runs *all = &parts->all;
    for (uint32_t row = 0, run = 0, part = 0; row < all->height * all->depth; row++)
        for (uint32_t next = row_numbers(rim)[row]; run < all->row_starts[row + 1]; run++) {
            if (all->runs[run].part != part)
                continue;
            const uint32_t k = parts->rim_numbers[part];
            parts->rim_numbers[part++] =
                k == HT_INTERIOR ? next : self->of_root[self->objects.roots[rim->first_place + k]];
            next += k == HT_INTERIOR || starts[k].leads;
        }
}

/* Writes whole groups of samples, which is quick for short runs, and then clears the overshoot. */
static void paint_row(uint32_t *out, ht_row row, const uint32_t *labels)
{
    enum { GROUP = 8 };
    const int64_t width = row.of->width;
    memset(out, 0, width * sizeof *out);
    for (const ht_run *run = row.of->runs + row.first; run < row.of->runs + row.end; run++) {
        const uint32_t label = labels[run->part];
        const int64_t end = run->end;
        if (end + GROUP > width) {
            for (int64_t x = run->start; x < end; x++)
                out[x] = label;
            continue;
        }
        for (int64_t x = run->start; x < end; x += GROUP)
            for (int k = 0; k < GROUP; k++)
                out[x + k] = label;
        memset(out + end, 0, GROUP * sizeof *out);
    }
}

static bool paint(ht_block *block)
{
    const labelling *self = block->user;
    const ht_parts parts = ht_find_parts(block, block->in[0], self->rule);
    label_parts(self, ht_rim_of(&self->objects, block->index), &parts);
    for (int64_t z = 0; z < block->depth; z++)
        for (int64_t y = 0; y < block->height; y++) {
            const uint8_t *in = (const uint8_t *)block->in[0] + z * block->plane + y * block->row;
            uint32_t *out = (uint32_t *)block->out + z * block->out_plane + y * block->out_row;
            paint_row(out, ht_row_at(&parts.all, y, z), parts.rim_numbers);
            if (!self->may_be_invalid || !memchr(in, HT_MASK_INVALID, block->width))
                continue;
            for (int64_t x = 0; x < block->width; x++)
                out[x] = in[x] == HT_MASK_INVALID ? INVALID_LABEL : out[x];
        }
    return true;
}

ht_image *ht_label_parts(ht_step *step, const ht_image *mask, bool diagonal, bool per_plane)
{
    const ht_grid *grid = step->grid(
        step, &(ht_grid_request){.image = mask, .per_plane = per_plane, .bytes_per_pixel = 16});
    labelling *self = grid ? step->keep(step, 1, sizeof *self) : NULL;
    if (!self)
        return NULL;
    self->rule = (ht_part_rule){.as = HT_AS_MASK, .diagonal = diagonal};
    self->may_be_invalid = mask->may_be_invalid;
    ht_host_pass pass = {.grid = grid,
                         .inputs = {{mask, HT_AS_MASK}},
                         .scratch = ht_parts_scratch(self->rule, grid->block[0], 0),
                         .run = survey,
                         .user = self};
    if (!ht_find_objects(step, &pass, diagonal, &self->objects) ||
        (!grid->checking && !solve(step, self)))
        return NULL;
    pass.run = paint;
    pass.stores = pass.type = HT_UINT32;
    pass.flags = HT_NEW_MEANING;
    pass.has_marker = true;
    pass.marker = INVALID_LABEL;
    return ht_mark_as_labels(step->paint(step, &pass), per_plane);
}
