/* Drainage basins: the label of each outlet is carried upstream. */
#include <math.h>
#include <string.h>

#include "../common/classes.h"
#include "network.h"

typedef struct basins {
    ht_network network;
    /* Without an input of outlets: for each row of each block, the outlets that come before it. */
    const ht_notes *outlets_before;
    uint32_t marker;
    ht_rim_place latest; /* the node that was followed last; its index is -1 at first */
} basins;

/* ---- Numbering the outlets ---- */

static bool count_outlets(ht_block *block)
{
    const ht_network *network = block->user;
    uint32_t *counts = block->note(block, block->height * (int64_t)sizeof *counts);
    for (int64_t y = 0; counts && y < block->height; y++) {
        const float *codes = (const float *)block->in[0] + y * block->row;
        uint32_t count = 0;
        for (int64_t x = 0; x < block->width; x++) {
            int k;
            if (ht_network_decode(network, codes[x], &k))
                count +=
                    isnan(codes[x + network->compass.y[k] * block->row + network->compass.x[k]]) !=
                    0;
            else
                count += codes[x] == 0;
        }
        counts[y] = count;
    }
    return counts != NULL;
}

/* Turns the counts of one row of blocks into running totals in raster order, from `total` on.
 * `totals` has room for each row of pixels. Returns the new total. */
static int64_t add_up_counts(const ht_grid *grid, const ht_notes *notes, int64_t first,
                             int64_t total, int64_t *totals)
{
    const int64_t rows = ht_visit_block(grid, notes, first).height, end = first + grid->count[0];
    memset(totals, 0, rows * sizeof *totals);
    for (int64_t block = first; block < end; block++) {
        const uint32_t *counts = notes->of(notes, block, NULL);
        for (int64_t y = 0; y < rows; y++)
            totals[y] += counts[y];
    }
    for (int64_t y = 0; y < rows; y++)
        totals[y] = total += totals[y];
    for (int64_t block = end - 1; block >= first; block--) {
        uint32_t *counts = notes->of(notes, block, NULL);
        for (int64_t y = 0; y < rows; y++)
            counts[y] = (uint32_t)(totals[y] -= counts[y]);
    }
    return total;
}

static bool number_outlets(ht_step *step, basins *self, ht_host_pass pass)
{
    const ht_grid *grid = pass.grid;
    pass.name = "outlets";
    pass.run = count_outlets;
    self->outlets_before = step->survey(step, &pass);
    if (!self->outlets_before || grid->checking)
        return self->outlets_before != NULL;
    int64_t total = 0, *totals = step->allocate(step, grid->block[1], sizeof *totals);
    for (int64_t first = 0; totals && first < grid->blocks; first += grid->count[0]) {
        total = add_up_counts(grid, self->outlets_before, first,
                              first % grid->blocks_in_volume ? total : 0, totals);
        if (total > UINT32_MAX)
            return step->refuse(step, NULL,
                                "there are more basins than uint32 can number; use `fillsinks` "
                                "before `flowdir`, or give the outlets as a second input");
    }
    return totals != NULL;
}

/* ---- Labels within a block ---- */

/* Gives each outlet its label, and all other cells 0. */
static void label_outlets(const ht_block *block, const ht_cells *cells)
{
    const basins *self = block->user;
    const ht_notes *numbers = self->outlets_before;
    const uint32_t *before = numbers ? numbers->of(numbers, block->index, NULL) : NULL;
    memset(cells->values, 0, (cells->sink + 1) * sizeof(uint32_t));
    for (int64_t y = 0; y < block->height; y++) {
        const int32_t first = ht_cell_at(block, 0, y), *below = cells->below + first;
        const float *codes = (const float *)block->in[0] + y * block->row;
        uint32_t *labels = (uint32_t *)cells->values + first, number = before ? before[y] : 0;
        for (int64_t x = 0; x < block->width; x++)
            if (!before && !isnan(codes[x]))
                labels[x] = ((const uint32_t *)block->in[1])[y * block->row + x];
            else if (below[x] == cells->sink && !isnan(codes[x]))
                labels[x] = ++number;
    }
}

static void label_upstream(const ht_cells *cells)
{
    uint32_t *labels = cells->values;
    for (int32_t i = cells->count - 1; i >= 0; i--) {
        int32_t cell = cells->sorted[i];
        uint32_t own = labels[cell], downstream = labels[cells->below[cell]];
        labels[cell] = own ? own : downstream;
    }
}

/* ---- Survey, solve and paint ---- */

/* A node starts with the label of the first outlet that its water meets in the block, or 0. */
static bool survey_labels(ht_block *block)
{
    ht_cells cells;
    if (!ht_cells_sort(block, &cells))
        return false;
    label_outlets(block, &cells);
    label_upstream(&cells);
    ht_rim_nodes *note = ht_cells_make_note(block, &cells);
    if (!note)
        return false;
    HT_EACH_ON_RIM(x, y, block) {
        note->nodes[ht_rim_index(x, y, block->width, block->height)].label =
            ((const uint32_t *)cells.values)[ht_cell_at(block, x, y)];
    }
    return true;
}

/* Links are followed downstream, but labels travel upstream, so this only records the order. */
static void record_order(void *user, ht_rim_place from, ht_rim_place to)
{
    (void)to;
    basins *self = user;
    ht_node_at(from)->earlier_block = self->latest.block;
    ht_node_at(from)->earlier_index = self->latest.index;
    self->latest = from;
}

static void label_nodes_upstream(const basins *self)
{
    for (ht_rim_place at = self->latest; at.index >= 0;) {
        ht_visit visit = ht_visit_block(self->network.grid, self->network.notes, at.block);
        for (at.note = ht_visit_note(&visit); at.index >= 0 && at.block == visit.block;) {
            ht_rim_node *node = ht_node_at(at);
            if (!node->label)
                node->label = ht_node_at(ht_network_target(&visit, node))->label;
            at.block = node->earlier_block;
            at.index = node->earlier_index;
        }
    }
}

static bool paint_labels(ht_block *block)
{
    const basins *self = block->user;
    ht_cells cells;
    if (!ht_cells_sort(block, &cells))
        return false;
    label_outlets(block, &cells);
    uint32_t *labels = cells.values, *out = block->out;
    ht_visit visit = ht_visit_block(block->grid, self->network.notes, block->index);
    HT_EACH_ON_RING(x, y, block) {
        ht_rim_place place = ht_visit_find(&visit, x, y);
        if (place.note)
            labels[ht_cell_at(block, x, y)] = ht_node_at(place)->label;
    }
    label_upstream(&cells);
    const float *codes = block->in[0];
    for (int64_t y = 0; y < block->height; y++)
        for (int64_t x = 0; x < block->width; x++)
            out[y * block->out_row + x] =
                isnan(codes[y * block->row + x]) ? self->marker : labels[ht_cell_at(block, x, y)];
    return true;
}

static const ht_image *build(ht_step *step)
{
    const int label_bytes = sizeof(uint32_t);
    basins *self = step->keep(step, 1, sizeof *self);
    ht_host_pass pass;
    if (!self ||
        !ht_network_init(step, &self->network, label_bytes, label_bytes * step->input_count, &pass))
        return NULL;
    if (step->input_count > 1) {
        pass.inputs[1].image = step->inputs[1];
        pass.inputs[1].as = HT_AS_LABELS;
        self->marker = UINT32_MAX;
    } else if (!number_outlets(step, self, pass)) {
        return NULL;
    }
    self->latest.index = -1;
    pass.run = survey_labels;
    if (!ht_network_solve(step, &self->network, &pass, record_order))
        return NULL;
    label_nodes_upstream(self);
    pass.run = paint_labels;
    pass.stores = HT_UINT32;
    pass.has_marker = true;
    pass.marker = self->marker;
    ht_image *result = ht_flow_paint(step, pass);
    if (result) {
        result->categorical = result->classes = true;
        result->labels_by_plane = step->input_count == 1 || ht_has_labels_by_plane(step->inputs[1]);
    }
    return result;
}

const ht_filter ht_basins_filter = {
    .name = "basins",
    .summary = "Label each cell by the outlet that it drains to",
    .help = "An outlet is the last cell that water reaches. Outlets are numbered from 1 in raster "
            "order. The result is uint32, with 0 for nodata."
            "\n\nWith a second input, the outlets are its nonzero cells, such as gauges or lakes. "
            "Each cell takes the label of the first one that its water meets, or 0 if it meets "
            "none. Nodata is then 4294967295." HT_DIRECTIONS_HELP,
    .inputs = "directions, outlets",
    .min_inputs = 1,
    .max_inputs = 2,
    .build = build,
};
