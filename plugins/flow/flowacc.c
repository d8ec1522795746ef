/* Flow accumulation. Weights are summed as 128-bit integers, because a sum of floats would depend
 * on its order and so on the blocks. */
#include <inttypes.h>
#include <math.h>

#include "network.h"

/* A sum stays below 2 to this power, and a scale stays within the range of doubles. */
enum { SUM_BITS = 126, MOST_SCALE_BITS = 1000 };

typedef struct accumulation {
    ht_network network;
    double *scales; /* for each plane, what turns a weight into an integer; NULL without weights */
    ht_type stores;
} accumulation;

/* ---- The scale of the weights ---- */

static bool find_largest_weight(ht_block *block)
{
    double *note = block->note(block, sizeof *note), largest = 0;
    if (!note)
        return false;
    const double *weights = block->in[0];
    for (int64_t y = 0; y < block->height; y++)
        for (int64_t x = 0; x < block->width; x++) {
            double size = fabs(weights[y * block->row + x]);
            if (isinf(size))
                return block->fail(block,
                                   "the weight at x = %" PRId64 ", y = %" PRId64
                                   " is infinite; replace such values first, as with `expr`",
                                   block->x + x, block->y + y);
            largest = size > largest ? size : largest;
        }
    *note = largest;
    return true;
}

static bool choose_scales(ht_step *step, accumulation *self)
{
    const ht_grid *grid = self->network.grid;
    const ht_notes *notes =
        step->survey(step, &(ht_host_pass){.name = "weights",
                                           .grid = grid,
                                           .inputs = {{step->inputs[1], HT_AS_DOUBLE}},
                                           .run = find_largest_weight});
    if (!notes || grid->checking)
        return notes != NULL;
    self->scales = step->keep(step, grid->volumes, sizeof *self->scales);
    int count_bits, weight_bits;
    frexp((double)grid->size[0] * (double)grid->size[1], &count_bits);
    for (int64_t plane = 0, block = 0; self->scales && plane < grid->volumes; plane++) {
        double largest = 0;
        for (; block < (plane + 1) * grid->blocks_in_volume; block++)
            largest = fmax(largest, *(const double *)notes->of(notes, block, NULL));
        frexp(largest, &weight_bits);
        int bits = SUM_BITS - count_bits - weight_bits;
        self->scales[plane] = ldexp(1, bits < MOST_SCALE_BITS ? bits : MOST_SCALE_BITS);
    }
    return self->scales != NULL;
}

/* ---- Sums within a block: uint64_t for counts, and ht_wide_sum for weights ---- */

static void start_sums(const ht_block *block, const ht_cells *cells)
{
    const accumulation *self = block->user;
    if (!self->scales) {
        for (int32_t cell = 0; cell <= cells->sink; cell++)
            ((uint64_t *)cells->values)[cell] = 1;
        return;
    }
    const double *weights = (const double *)block->in[1] - ht_cell_at(block, 0, 0);
    const double scale = self->scales[block->volume];
    ht_wide_sum *sums = cells->values;
    for (int32_t cell = 0; cell < cells->sink; cell++)
        sums[cell] = isnan(weights[cell]) ? 0 : (ht_wide_sum)(weights[cell] * scale);
    sums[cells->sink] = 0;
}

/* Adds what flows in from the ring. */
static void add_inflow(const ht_block *block, const ht_cells *cells)
{
    const accumulation *self = block->user;
    const ht_network *network = &self->network;
    const float *codes = block->in[0];
    ht_visit visit = ht_visit_block(block->grid, network->notes, block->index);
    HT_EACH_ON_RING(x, y, block) {
        int direction;
        if (!ht_network_decode(network, codes[y * block->row + x], &direction))
            continue;
        int to_x = x + network->compass.x[direction], to_y = y + network->compass.y[direction];
        if (to_x < 0 || to_x >= block->width || to_y < 0 || to_y >= block->height)
            continue;
        ht_wide_sum inflow = ht_node_at(ht_visit_find(&visit, x, y))->sum;
        if (self->scales)
            ((ht_wide_sum *)cells->values)[ht_cell_at(block, to_x, to_y)] += inflow;
        else
            ((uint64_t *)cells->values)[ht_cell_at(block, to_x, to_y)] += (uint64_t)inflow;
    }
}

static void sum_downstream(const accumulation *self, const ht_cells *cells)
{
    const int32_t *below = cells->below, *cell = cells->sorted, *end = cell + cells->count;
    if (self->scales)
        for (ht_wide_sum *sums = cells->values; cell < end; cell++)
            sums[below[*cell]] += sums[*cell];
    else
        for (uint64_t *sums = cells->values; cell < end; cell++)
            sums[below[*cell]] += sums[*cell];
}

/* ---- Survey, solve and paint ---- */

/* A node whose water goes straight to another block starts with the sum from within its own. Once
 * solved, it holds the whole sum. Other nodes only pass on what enters the block through them. */
static bool survey_sums(ht_block *block)
{
    const accumulation *self = block->user;
    ht_cells cells;
    if (!ht_cells_sort(block, &cells))
        return false;
    start_sums(block, &cells);
    sum_downstream(self, &cells);
    ht_rim_nodes *note = ht_cells_make_note(block, &cells);
    if (!note)
        return false;
    HT_EACH_ON_RIM(x, y, block) {
        int32_t cell = ht_cell_at(block, x, y);
        if (cells.below[cell] == cell)
            note->nodes[ht_rim_index(x, y, block->width, block->height)].sum =
                self->scales ? ((ht_wide_sum *)cells.values)[cell]
                             : ((uint64_t *)cells.values)[cell];
    }
    return true;
}

static void pass_sum_on(void *user, ht_rim_place from, ht_rim_place to)
{
    (void)user;
    ht_node_at(to)->sum += ht_node_at(from)->sum;
}

static void write_row(const ht_block *block, const ht_cells *cells, int64_t y)
{
    const accumulation *self = block->user;
    const float *codes = (const float *)block->in[0] + y * block->row;
    const int64_t width = block->width, start = y * block->out_row, cell = ht_cell_at(block, 0, y);
    if (self->scales) {
        const ht_wide_sum *sums = (const ht_wide_sum *)cells->values + cell;
        const double unit = 1 / self->scales[block->volume];
        for (int64_t x = 0; x < width; x++)
            ((double *)block->out)[start + x] = isnan(codes[x]) ? NAN : (double)sums[x] * unit;
        return;
    }
    const uint64_t *counts = (const uint64_t *)cells->values + cell;
    if (self->stores == HT_UINT32)
        for (int64_t x = 0; x < width; x++)
            ((uint32_t *)block->out)[start + x] = isnan(codes[x]) ? 0 : (uint32_t)counts[x];
    else
        for (int64_t x = 0; x < width; x++)
            ((double *)block->out)[start + x] = isnan(codes[x]) ? NAN : (double)counts[x];
}

static bool paint_sums(ht_block *block)
{
    ht_cells cells;
    if (!ht_cells_sort(block, &cells))
        return false;
    start_sums(block, &cells);
    add_inflow(block, &cells);
    sum_downstream(block->user, &cells);
    for (int64_t y = 0; y < block->height; y++)
        write_row(block, &cells, y);
    return true;
}

static const ht_image *build(ht_step *step)
{
    const ht_image *directions = step->inputs[0];
    const bool weighted = step->input_count > 1;
    const int value_bytes = weighted ? sizeof(ht_wide_sum) : sizeof(uint64_t);
    accumulation *self = step->keep(step, 1, sizeof *self);
    ht_host_pass pass;
    if (!self ||
        !ht_network_init(step, &self->network, value_bytes, (int)sizeof(double) * step->input_count,
                         &pass) ||
        (weighted && !choose_scales(step, self)))
        return NULL;
    if (weighted) {
        pass.inputs[1].image = step->inputs[1];
        pass.inputs[1].as = HT_AS_DOUBLE;
    }
    pass.run = survey_sums;
    if (!ht_network_solve(step, &self->network, &pass, pass_sum_on))
        return NULL;
    pass.run = paint_sums;
    pass.has_marker = !weighted && directions->width <= UINT32_MAX / directions->height;
    pass.stores = self->stores = pass.has_marker ? HT_UINT32 : HT_FLOAT64;
    return ht_flow_paint(step, pass);
}

const ht_filter ht_flowacc_filter = {
    .name = "flowacc",
    .summary = "Count the cells that drain through each cell",
    .help = "The count includes the cell itself, so it is 1 more than in ArcGIS. It is exact, and "
            "is stored as uint32 with 0 for nodata, or as float64 if a plane has 2^32 pixels or "
            "more. Streams are the cells above a threshold."
            "\n\nWith a second input, the result is the sum of those weights, such as rainfall or "
            "each cell's area, as float64. An invalid weight counts as 0, and an infinite one is "
            "an error. Weights are added in 128-bit fixed point and the sum is rounded once. In a "
            "plane of 10^9 pixels, that drops only what lies below 10^-28 of the largest "
            "weight." HT_DIRECTIONS_HELP,
    .inputs = "directions, weights",
    .min_inputs = 1,
    .max_inputs = 2,
    .build = build,
};
