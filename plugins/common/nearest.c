/* The transform goes axis by axis, from the slowest to x. Along the first axis a survey notes the
 * first and last site of each column of a block, which tells every block the nearest site before
 * and after it. The same painting pass then settles whole lines along the second axis. A volume
 * takes one more pass, along x. */
#include "nearest.h"

#include <math.h>
#include <string.h>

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

/* For a row of samples, the nearest site along the first axis. */
typedef struct reach {
    int32_t *restrict steps;   /* FAR or more if there is none */
    uint32_t *restrict labels; /* NULL for a mask */
} reach;
enum { FAR = 1 << 30 };

/* The scratch memory has the reach of each sample of the block, and then that of one more layer. */
static reach reach_at(const transform *self, const ht_block *block, int64_t layer, int64_t y)
{
    const layers all = layers_of(self, block);
    const int64_t area = all.rows * block->width, offset = layer * area + y * block->width;
    int32_t *steps = (int32_t *)block->scratch + offset;
    return (reach){steps, self->of_labels ? (uint32_t *)steps + (all.count + 1) * area : NULL};
}

/* Starts the extra layer as the one just outside the block. */
static void start_from_note(const transform *self, const ht_block *block, int end)
{
    const layers all = layers_of(self, block);
    const column *columns = self->notes->of(self->notes, block->index, NULL);
    const reach outside = reach_at(self, block, all.count, 0);
    for (int64_t k = 0; k < all.rows * block->width; k++) {
        int64_t at = columns[k].at[end],
                steps = end == LATE ? all.start - 1 - at : at - all.start - all.count;
        steps += steps < 0 ? block->grid->size[self->first_axis] : 0;
        outside.steps[k] = columns[k].label[end] ? (int32_t)steps : FAR;
        if (outside.labels)
            outside.labels[k] = columns[k].label[end];
    }
}

static void look_back(reach own, reach running, const void *samples, int64_t width)
{
    const uint8_t *restrict mask = samples;
    const uint32_t *restrict labels = samples;
    if (!own.labels)
        for (int64_t x = 0; x < width; x++)
            own.steps[x] = running.steps[x] = (running.steps[x] + 1) & -(mask[x] != 0);
    else
        for (int64_t x = 0; x < width; x++) {
            own.steps[x] = running.steps[x] = labels[x] ? 0 : running.steps[x] + 1;
            own.labels[x] = running.labels[x] = labels[x] ? labels[x] : running.labels[x];
        }
}

/* A later site wins only if it is nearer. */
static void look_ahead(reach own, reach running, int64_t width)
{
    for (int64_t x = 0; x < width && own.labels; x++) {
        running.labels[x] = own.steps[x] ? running.labels[x] : own.labels[x];
        own.labels[x] = running.steps[x] + 1 < own.steps[x] ? running.labels[x] : own.labels[x];
    }
    for (int64_t x = 0; x < width; x++) {
        const int32_t before = own.steps[x], after = (running.steps[x] + 1) & -(before != 0);
        running.steps[x] = after;
        own.steps[x] = after < before ? after : before;
    }
}

static void find_nearest(const transform *self, const ht_block *block)
{
    const layers all = layers_of(self, block);
    const int64_t bytes = self->of_labels ? sizeof(uint32_t) : sizeof(uint8_t);
    start_from_note(self, block, LATE);
    for (int64_t layer = 0; layer < all.count; layer++)
        for (int64_t y = 0; y < all.rows; y++)
            look_back(reach_at(self, block, layer, y), reach_at(self, block, all.count, y),
                      (const char *)block->in[0] + (layer * all.stride + y * block->row) * bytes,
                      block->width);
    start_from_note(self, block, EARLY);
    for (int64_t layer = all.count - 1; layer >= 0; layer--)
        for (int64_t y = 0; y < all.rows; y++)
            look_ahead(reach_at(self, block, layer, y), reach_at(self, block, all.count, y),
                       block->width);
}

static bool open_line(const transform *self, ht_block *block, int axis, ht_line *line)
{
    *line = (ht_line){.length = block->grid->size[axis],
                      .step = self->request.steps[axis],
                      .wraps = self->wraps[axis]};
    return ht_line_allocate(line, self->of_labels) ||
           block->fail(block, "out of memory for a line");
}

/* Paints the line of a layer that starts in column `x`, along the second axis. */
static void paint_line(const transform *self, const ht_block *block, const ht_line *line,
                       int64_t layer, int64_t x)
{
    const layers all = layers_of(self, block);
    const reach own = reach_at(self, block, layer, 0);
    const bool along_y = self->first_axis == 2;
    const int64_t stride = along_y ? block->width : 1;
    const double step = self->request.steps[self->first_axis];
    for (int64_t i = 0; i < line->length; i++) {
        const int32_t steps = own.steps[x + i * stride];
        line->squares[i] = steps < FAR ? (steps * step) * (steps * step) : INFINITY;
    }
    for (int64_t i = 0; line->labels && own.labels && i < line->length; i++)
        line->labels[i] = own.labels[x + i * stride];
    ht_line_settle(line);
    store_line(self, block, line, layer * all.stride + x, layer * all.out_stride + x,
               along_y ? block->out_row : 1);
}

/* Most of a mask is often zeros, so only the stretches between them are taken as lines. */
static void paint_stretches(const transform *self, const ht_block *block, ht_line line, int64_t y)
{
    const uint8_t *mask = (const uint8_t *)block->in[0] + y * block->row;
    const int64_t width = block->width;
    memset((float *)block->out + y * block->out_row, 0, width * sizeof(float));
    for (int64_t x = 0; x < width;) {
        uint64_t eight = 0;
        memcpy(&eight, mask + x, sizeof eight);
        if (!mask[x]) {
            x += eight ? 1 : (int64_t)sizeof eight;
            continue;
        }
        const uint8_t *zero = memchr(mask + x, 0, width - x);
        const int64_t first = x > 0 ? x - 1 : 0;
        x = zero ? zero - mask + 1 : width;
        line.length = x - first;
        paint_line(self, block, &line, y, first);
    }
}

static bool paint_two_axes(ht_block *block)
{
    const transform *self = block->user;
    const bool along_y = self->first_axis == 2;
    ht_line line;
    if (!open_line(self, block, self->first_axis - 1, &line))
        return false;
    find_nearest(self, block);
    for (int64_t layer = 0; layer < layers_of(self, block).count; layer++)
        if (!along_y && !self->of_labels && !line.wraps)
            paint_stretches(self, block, line, layer);
        else
            for (int64_t x = 0; x < (along_y ? block->width : 1); x++)
                paint_line(self, block, &line, layer, x);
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
    if (image->height > FAR / 2 || image->depth > FAR / 2)
        return step->refuse(step, NULL, "the image may have %d rows or planes at most", FAR / 2);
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
    const int64_t bytes = of_labels ? 2 * sizeof(int32_t) : sizeof(int32_t);
    pass.scratch = bytes + (bytes + count - 1) / count;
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
