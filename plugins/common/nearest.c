/* The transform goes axis by axis, from the slowest to x. Along the first axis a survey notes the
 * first and last site of each column of a block, which tells every block the nearest site before
 * and after it. The same painting pass then settles whole lines along the second axis. A volume
 * takes one more pass, along x. */
#include "nearest.h"

#include <math.h>

#include "envelope.h"

typedef enum product { SQUARES, LABELS, RESULT } product;

typedef struct transform {
    ht_nearest request;
    bool of_labels; /* the sites are the nonzero labels, and not the zeros of a mask */
    bool has_mask;  /* input 1 is the mask of the labels, whose invalid samples stay so */
    int first_axis;
    bool wraps[2];
    const ht_notes *notes;
    product makes;
} transform;

/* A survey finds a column's first and last site. Solving swaps them for the first site after the
 * block and the last one before it. A label of 0 means that there is none. */
typedef struct column {
    int32_t at[2];
    uint32_t label[2];
} column;
enum { EARLY, LATE };

/* A block as layers along the first axis, each of which has rows of `width` samples. */
typedef struct layers {
    int64_t count, rows, start;
    int64_t stride, out_stride; /* from layer to layer */
} layers;

static layers layers_of(const transform *self, const ht_block *block)
{
    return self->first_axis == 2
               ? (layers){block->depth, block->height, block->z, block->plane, block->out_plane}
               : (layers){block->height, 1, block->y, block->row, block->out_row};
}

/* Nonzero at a site, and then its label if it has one. */
static inline uint32_t site_at(bool of_labels, const void *samples, int64_t offset)
{
    return of_labels ? ((const uint32_t *)samples)[offset]
                     : ((const uint8_t *)samples)[offset] == 0;
}

/* ---- The first axis ---- */

static bool find_ends(ht_block *block)
{
    const transform *self = block->user;
    const layers all = layers_of(self, block);
    column *columns = block->note(block, all.rows * block->width * (int64_t)sizeof *columns);
    for (int64_t y = 0; columns && y < all.rows; y++)
        for (int64_t x = 0; x < block->width; x++, columns++)
            for (int end = EARLY; end <= LATE; end++) {
                int64_t step = end == EARLY ? 1 : -1, layer = end == EARLY ? 0 : all.count - 1;
                for (; layer >= 0 && layer < all.count && !columns->label[end]; layer += step) {
                    columns->label[end] = site_at(self->of_labels, block->in[0],
                                                  layer * all.stride + y * block->row + x);
                    columns->at[end] = (int32_t)(all.start + layer);
                }
                if (!columns->label[end]) /* it has no site, so the search need not be repeated */
                    break;
            }
    return columns != NULL;
}

/* Goes along the first axis through the blocks from `index` on, and swaps each column's `end` for
 * the one before it in that direction. `carried` holds what comes before the first of them. */
static void pass_on(const transform *self, const ht_grid *grid, int64_t index, int end,
                    column *carried, bool swaps)
{
    const int64_t count = grid->count[self->first_axis], stride = grid->blocks_in_volume / count;
    for (int64_t i = 0; i < count; i++) {
        int64_t bytes, at = index + stride * (end == LATE ? i : count - 1 - i);
        column *columns = self->notes->of(self->notes, at, &bytes);
        for (int64_t k = 0; k < bytes / (int64_t)sizeof *columns; k++) {
            const column own = columns[k];
            if (swaps) {
                columns[k].at[end] = carried[k].at[end];
                columns[k].label[end] = carried[k].label[end];
            }
            if (own.label[end]) {
                carried[k].at[end] = own.at[end];
                carried[k].label[end] = own.label[end];
            }
        }
    }
}

static bool solve(ht_step *step, const transform *self, const ht_grid *grid)
{
    const int64_t size = grid->block[0] * (self->first_axis == 2 ? grid->block[1] : 1);
    const int64_t across = grid->blocks_in_volume / grid->count[self->first_axis];
    column *carried = step->allocate(step, size, sizeof *carried);
    for (int64_t i = 0; carried && i < grid->volumes * across; i++) {
        const int64_t index = i / across * grid->blocks_in_volume + i % across;
        for (int64_t k = 0; k < size; k++)
            carried[k] = (column){0};
        for (int end = EARLY; end <= LATE; end++) {
            /* Round an axis that wraps, the last site comes before the first block. */
            if (self->first_axis == 1 && self->wraps[1])
                pass_on(self, grid, index, end, carried, false);
            pass_on(self, grid, index, end, carried, true);
        }
    }
    return carried != NULL;
}

/* ---- Painting ---- */

/* Stores a line that starts at `offset` in the inputs and at `to` in the result. The result itself
 * is always made along x. */
static void store_line(const transform *self, const ht_block *block, const ht_line *line,
                       int64_t offset, int64_t to, int64_t stride)
{
    const double limit = self->request.limit;
    const uint8_t *mask = self->makes == RESULT && (self->has_mask || !self->of_labels)
                              ? (const uint8_t *)block->in[self->has_mask] + offset
                              : NULL;
    if (self->makes == SQUARES)
        for (int64_t i = 0; i < line->length; i++)
            ((double *)block->out)[to + i * stride] = line->squares[i];
    else if (self->makes == LABELS)
        for (int64_t i = 0; i < line->length; i++)
            ((uint32_t *)block->out)[to + i * stride] = line->labels[i];
    else if (self->of_labels)
        for (int64_t i = 0; i < line->length; i++)
            ((uint32_t *)block->out)[to + i] = mask && mask[i] == HT_MASK_INVALID ? UINT32_MAX
                                               : sqrt(line->squares[i]) <= limit  ? line->labels[i]
                                                                                  : 0;
    else
        for (int64_t i = 0; i < line->length; i++) {
            double distance = mask[i] == 1 ? sqrt(line->squares[i]) : mask[i] ? NAN : 0;
            ((float *)block->out)[to + i] = (float)(distance > limit ? limit : distance);
        }
}

/* The nearest site on one side of a sample, along the first axis. */
typedef struct reach {
    uint32_t steps; /* FAR or more if there is none */
    uint32_t label;
} reach;
#define FAR (1U << 31)

/* From the layer just outside the block. */
static reach reach_from_note(const transform *self, const ht_block *block, const column *own,
                             int end)
{
    const layers all = layers_of(self, block);
    int64_t steps =
        end == LATE ? all.start - 1 - own->at[end] : own->at[end] - all.start - all.count;
    steps += steps < 0 ? block->grid->size[self->first_axis] : 0;
    return (reach){own->label[end] ? (uint32_t)steps : FAR, own->label[end]};
}

static inline reach advance(reach from, uint32_t site)
{
    return site ? (reach){0, site} : (reach){from.steps + 1, from.label};
}

/* Fills `nearest`, which has a layer more than the block, with the nearest site along the first
 * axis. */
static void find_nearest(const transform *self, const ht_block *block, reach *nearest)
{
    const layers all = layers_of(self, block);
    const int64_t width = block->width, area = all.rows * width;
    const bool of_labels = self->of_labels;
    const column *columns = self->notes->of(self->notes, block->index, NULL);
    const void *in = block->in[0];
    reach *running = nearest + all.count * area;
    for (int end = LATE; end >= EARLY; end--) {
        for (int64_t k = 0; k < area; k++)
            running[k] = reach_from_note(self, block, &columns[k], end);
        for (int64_t i = 0; i < all.count * all.rows; i++) {
            const int64_t layer = end == LATE ? i / all.rows : all.count - 1 - i / all.rows,
                          y = i % all.rows;
            reach *own = nearest + layer * area + y * width, *from = running + y * width;
            const int64_t offset = layer * all.stride + y * block->row;
            for (int64_t x = 0; x < width && end == LATE; x++)
                own[x] = from[x] = advance(from[x], site_at(of_labels, in, offset + x));
            for (int64_t x = 0; x < width && end == EARLY; x++) {
                from[x] = advance(from[x], own[x].steps ? 0 : own[x].label);
                own[x] = from[x].steps < own[x].steps ? from[x] : own[x];
            }
        }
    }
}

static bool open_line(const transform *self, ht_block *block, int axis, ht_line *line)
{
    *line = (ht_line){.length = block->grid->size[axis],
                      .step = self->request.steps[axis],
                      .wraps = self->wraps[axis]};
    return ht_line_allocate(line, self->of_labels) ||
           block->fail(block, "out of memory for a line");
}

static bool paint_two_axes(ht_block *block)
{
    const transform *self = block->user;
    const layers all = layers_of(self, block);
    const bool along_y = self->first_axis == 2;
    const double step = self->request.steps[self->first_axis];
    ht_line line;
    if (!open_line(self, block, self->first_axis - 1, &line))
        return false;
    find_nearest(self, block, block->scratch);
    const int64_t lines = along_y ? block->width : 1, stride = along_y ? block->width : 1;
    for (int64_t layer = 0; layer < all.count; layer++)
        for (int64_t x = 0; x < lines; x++) {
            const reach *nearest = (reach *)block->scratch + layer * all.rows * block->width + x;
            for (int64_t i = 0; i < line.length; i++) {
                double off = nearest[i * stride].steps * step;
                line.squares[i] = nearest[i * stride].steps < FAR ? off * off : INFINITY;
            }
            for (int64_t i = 0; line.labels && i < line.length; i++)
                line.labels[i] = nearest[i * stride].label;
            ht_line_settle(&line);
            store_line(self, block, &line, layer * all.stride, layer * all.out_stride + x,
                       along_y ? block->out_row : 1);
        }
    ht_line_free(&line);
    return true;
}

/* Inputs 2 and 3 are the squares and the labels so far. */
static bool paint_last_axis(ht_block *block)
{
    const transform *self = block->user;
    ht_line line;
    if (!open_line(self, block, 0, &line))
        return false;
    for (int64_t y = 0; y < block->height; y++) {
        for (int64_t x = 0; x < line.length; x++)
            line.squares[x] = ((const double *)block->in[2])[y * block->row + x];
        for (int64_t x = 0; line.labels && x < line.length; x++)
            line.labels[x] = ((const uint32_t *)block->in[3])[y * block->row + x];
        ht_line_settle(&line);
        store_line(self, block, &line, y * block->row, y * block->out_row, 1);
    }
    ht_line_free(&line);
    return true;
}

/* ---- The passes ---- */

static ht_image *paint(ht_step *step, ht_host_pass pass, const transform *like, product makes)
{
    transform *self = step->keep(step, 1, sizeof *self);
    if (!self)
        return NULL;
    *self = *like;
    self->makes = makes;
    pass.user = self;
    pass.stores = makes == SQUARES ? HT_FLOAT64 : self->of_labels ? HT_UINT32 : HT_FLOAT32;
    if (makes != RESULT || !self->of_labels) {
        pass.type = pass.stores;
        pass.flags = HT_NEW_MEANING | (isinf(self->request.limit) ? HT_MAKES_INFINITE : 0);
    } else {
        pass.flags = HT_SELECTS;
        pass.has_marker = true;
        pass.marker = self->has_mask ? UINT32_MAX : 0;
    }
    return step->paint(step, &pass);
}

static ht_image *add_last_axis(ht_step *step, ht_host_pass pass, const transform *self)
{
    const ht_image *squares = paint(step, pass, self, SQUARES);
    const ht_image *labels = self->of_labels ? paint(step, pass, self, LABELS) : NULL;
    pass.grid = step->grid(step, &(ht_grid_request){self->request.image, true,
                                                    .bytes_per_pixel = 32, .spans = {true}});
    pass.inputs[1].image = self->request.image;
    pass.inputs[1].as = HT_AS_MASK;
    pass.inputs[2].image = squares;
    pass.inputs[2].as = HT_AS_DOUBLE;
    pass.inputs[3].image = labels;
    pass.inputs[3].as = HT_AS_LABELS;
    pass.scratch = 0;
    pass.run = paint_last_axis;
    return paint(step, pass, self, RESULT);
}

static ht_image *add_passes(ht_step *step, const ht_nearest *request, bool of_labels)
{
    const ht_image *image = request->image;
    const bool is_deep = !request->per_plane && image->depth > 1;
    /* Where 0 is the nodata value, it is the background that labels grow into. */
    transform self = {
        *request, of_labels,
        of_labels && image->may_be_invalid && !(image->has_nodata && image->nodata == 0),
        is_deep ? 2 : 1,
        .wraps = {step->periods[0] == image->width, step->periods[1] == image->height}};
    for (int axis = 0; axis < 3; axis++)
        self.request.steps[axis] = request->steps[axis] > 0 ? request->steps[axis] : 1;
    /* The notes take 16 bytes for each column of a block, so blocks should be long that way. */
    const ht_grid *grid = step->grid(
        step, &(ht_grid_request){image, !is_deep,
                                 .bytes_per_pixel = is_deep     ? 28
                                                    : of_labels ? 18
                                                                : 14,
                                 .pixels = 64 * (is_deep ? 64 * image->height : image->width),
                                 .width = is_deep ? 64 : 0, .spans = {!is_deep, is_deep}});
    ht_host_pass pass = {.grid = grid,
                         .inputs = {{image, of_labels ? HT_AS_LABELS : HT_AS_MASK}},
                         .run = find_ends,
                         .user = &self};
    self.notes = step->survey(step, &pass);
    if (!self.notes || (!grid->checking && !solve(step, &self, grid)))
        return NULL;
    pass.inputs[1].image = self.has_mask ? image : NULL;
    pass.inputs[1].as = HT_AS_MASK;
    const int64_t count = grid->block[self.first_axis];
    pass.scratch = (int64_t)sizeof(reach) + ((int64_t)sizeof(reach) + count - 1) / count;
    pass.run = paint_two_axes;
    return is_deep ? add_last_axis(step, pass, &self) : paint(step, pass, &self, RESULT);
}

ht_image *ht_exact_distance(ht_step *step, const ht_nearest *request)
{
    return add_passes(step, request, false);
}

ht_image *ht_nearest_label(ht_step *step, const ht_nearest *request)
{
    return add_passes(step, request, true);
}
