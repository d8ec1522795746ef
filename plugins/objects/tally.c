/* A survey notes the tallies of the parts on each rim, and those are summed over each object. An
 * interior part is a whole object, so each later pass tallies it again. */
#include <string.h>

#include "../common/classes.h"
#include "objects.h"

bool ht_is_alpha(const ht_block *block)
{
    const ht_tallying *self = block->user;
    return block->volume / self->volumes_per_band == self->alpha;
}

static bool is_on_edge(const ht_block *block, int64_t row)
{
    const int64_t *size = block->grid->size;
    const int64_t y = block->y + row % block->height, z = block->z + row / block->height;
    return y == 0 || y == size[1] - 1 || (size[2] > 1 && (z == 0 || z == size[2] - 1));
}

static void tally_row(const ht_block *block, const ht_parts *parts, int64_t row)
{
    const ht_tallying *self = block->user;
    const ht_run *first = parts->all.runs + parts->all.row_starts[row];
    const ht_run *end = parts->all.runs + parts->all.row_starts[row + 1];
    int64_t *tallies = parts->extra;
    const int64_t mark = self->marks_edge && is_on_edge(block, row) ? HT_MARKED : 0;
    for (const ht_run *run = first; run < end; run++)
        tallies[run->part] = (tallies[run->part] + run->end - run->start) | mark;
    if (self->marks_edge && first < end) {
        if (block->x + first->start == 0)
            tallies[first->part] |= HT_MARKED;
        if (block->x + end[-1].end == block->grid->size[0])
            tallies[end[-1].part] |= HT_MARKED;
    }
    const uint8_t *bytes = (const uint8_t *)block->in[0] + ht_input_offset(block, row);
    if (!self->marking_byte || !memchr(bytes, self->marking_byte, block->width))
        return;
    for (const ht_run *run = first; run < end; run++)
        if (tallies[run->part] < HT_MARKED &&
            memchr(bytes + run->start, self->marking_byte, run->end - run->start))
            tallies[run->part] |= HT_MARKED;
}

ht_parts ht_tally_parts(ht_block *block)
{
    const ht_tallying *self = block->user;
    if (self->prepare)
        self->prepare(block);
    const ht_parts parts = ht_find_parts(block, block->in[0], self->rule);
    memset(parts.extra, 0, parts.count * sizeof(int64_t));
    for (int64_t row = 0; row < block->height * block->depth; row++)
        tally_row(block, &parts, row);
    return parts;
}

static bool survey(ht_block *block)
{
    const ht_parts parts = ht_tally_parts(block);
    const ht_rim *rim = ht_note_rim(block, &parts, parts.rim_count * (int64_t)sizeof(int64_t));
    for (uint32_t part = 0; rim && part < parts.count; part++)
        if (parts.rim_numbers[part] != HT_INTERIOR)
            ((int64_t *)rim->extra)[parts.rim_numbers[part]] = ((int64_t *)parts.extra)[part];
    return rim != NULL;
}

static void add_to_objects(const ht_tallying *self, const ht_rim *rim)
{
    const int64_t *tallies = rim->extra;
    for (uint32_t k = 0; k < rim->count; k++) {
        int64_t *sum = &self->of_root[self->objects.roots[rim->first_place + k]];
        *sum = ht_add_tallies(*sum, tallies[k]);
    }
}

bool ht_plan_tallying(ht_step *step, ht_tallying *self, ht_reading as, ht_host_pass *pass)
{
    enum { USUAL_WIDTH = 1024, INPUT_AND_RESULT = 16 };
    const int64_t extra = (int64_t)sizeof(int64_t) + self->extra_per_part;
    self->rule.diagonal = step->arg(step, "connectivity")->number;
    const ht_arg *scope = step->arg(step, "scope");
    const bool follows_labels =
        !scope->given && as != HT_AS_MASK && ht_has_labels_by_plane(step->inputs[0]);
    const ht_grid *grid =
        step->grid(step, &(ht_grid_request){.per_plane = scope->number || follows_labels,
                                            .bytes_per_pixel =
                                                INPUT_AND_RESULT +
                                                ht_parts_scratch(self->rule, USUAL_WIDTH, extra)});
    if (!grid)
        return false;
    self->alpha = grid->image->alpha;
    self->volumes_per_band = grid->volumes / grid->image->bands;
    *pass = (ht_host_pass){.grid = grid,
                           .inputs = {{step->inputs[0], as}},
                           .scratch = ht_parts_scratch(self->rule, grid->block[0], extra),
                           .user = self};
    return true;
}

bool ht_tally_objects(ht_step *step, ht_tallying *self, ht_reading as, ht_host_pass *pass)
{
    if (!ht_plan_tallying(step, self, as, pass))
        return false;
    const ht_grid *grid = pass->grid;
    pass->run = self->survey ? self->survey : survey;
    if (!ht_find_objects(step, pass, self->rule.diagonal, &self->objects) ||
        !(self->of_root = step->keep(step, self->objects.places, sizeof *self->of_root)))
        return false;
    for (int64_t index = 0; !grid->checking && index < grid->blocks; index++)
        add_to_objects(self, ht_rim_of(&self->objects, index));
    return true;
}

ht_parts ht_tallied_parts(ht_block *block)
{
    const ht_tallying *self = block->user;
    const ht_parts parts = ht_tally_parts(block);
    const int64_t *roots =
        self->objects.roots + ht_rim_of(&self->objects, block->index)->first_place;
    for (uint32_t part = 0; part < parts.count; part++)
        if (parts.rim_numbers[part] != HT_INTERIOR)
            ((int64_t *)parts.extra)[part] = self->of_root[roots[parts.rim_numbers[part]]];
    return parts;
}

bool ht_check_size(ht_step *step, const char *param, const ht_grid *grid)
{
    const ht_arg *size = step->arg(step, param);
    const int dimensions = grid->size[2] > 1 ? 3 : 2;
    if (!size->dimensions || size->dimensions == dimensions)
        return true;
    return step->refuse(
        step, param,
        dimensions == 3
            ? "%s = %s is an area, but the objects of a stack have volumes; give one as 50um3, or "
              "set scope = plane"
            : "%s = %s is a volume, but the objects lie in one plane; give an area, as 50um2",
        param, size->text);
}
