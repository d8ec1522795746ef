#include "box.h"

#include <math.h>

#include "../common/straight.h"

#define MAX_LEVELS 3
#define MAX_FACTOR 127
#define MAX_MOMENT_BANDS 1024
/* What one more pass costs for each sample, counted in reads. */
#define PASS_COST 10
/* Up to these, a radius is built into the kernel. A longer sum would gain little from that. */
#define MAX_SHORT_SUM 1
#define MAX_SHORT_MOMENTS 16
#define DISK_ROWS 8

enum { ACROSS = HT_ALONG_X, DOWN = HT_ALONG_Y };

static const char source[] = {
#include "kernels/smooth/box.cl.inc"
};

/* Windows along one axis, from single samples up, that a longer one is pieced together from. */
typedef struct ladder {
    int axis, levels;
    int spans[MAX_LEVELS];
    const ht_image *images[MAX_LEVELS];
} ladder;

/* Each level's span is an odd multiple of the last. `sharing` outputs share each read. */
static ladder cheapest_ladder(const ht_image *input, int axis, int length, int sharing)
{
    ladder best = {axis, 1, {1}, {input}};
    int least = length;
    for (int low = 3; low <= MAX_FACTOR && low < length; low += 2)
        for (int factor = 1; factor <= MAX_FACTOR && low * factor < length; factor += 2) {
            int high = low * factor, levels = factor > 1 ? 3 : 2;
            int cost = low + factor + length / high + length % high / low + length % low +
                       (levels - 1) * PASS_COST * sharing;
            if (cost < least) {
                least = cost;
                best = (ladder){axis, levels, {1, low, high}, {input}};
            }
        }
    return best;
}

static void append(ht_named *list, ht_named entry)
{
    while (list->name)
        list++;
    *list = entry;
}

/* Adds `pass`, with the lowest `levels` of a ladder as its inputs. */
static const ht_image *add_window(ht_step *step, ht_pass pass, const ladder *from, int levels,
                                  int radius)
{
    append(pass.defines, (ht_named){"AXIS", from->axis});
    append(pass.defines, (ht_named){"LEVELS", levels});
    const int most = pass.flags & HT_ALL_BANDS ? MAX_SHORT_MOMENTS : MAX_SHORT_SUM;
    append(pass.defines, (ht_named){"SHORT_RADIUS", radius <= most ? radius : -1});
    append(pass.constants, (ht_named){"radius", radius});
    append(pass.constants, (ht_named){"span1", from->spans[1]});
    append(pass.constants, (ht_named){"span2", from->spans[2]});
    for (int level = 0; level < levels; level++)
        pass.inputs[level] = from->images[level];
    ht_set_halo(&pass, from->axis, radius);
    pass.source = source;
    pass.flags |= HT_LANES;
    return step->pass(step, &pass);
}

/* ---- Means ---- */

/* The rows of a block, all of whose windows must overlap. */
static int rows_for(int radius)
{
    return radius >= 16 ? 16 : radius >= 8 ? 8 : radius >= 2 ? 4 : radius >= 1 ? 2 : 1;
}

/* Without a divisor the sum is partial. */
static const ht_image *add_sum(ht_step *step, const ladder *from, int levels, int radius,
                               double divisor)
{
    ht_pass pass = {.name = "sum",
                    .policy = HT_AVERAGE,
                    .flags = divisor ? 0 : HT_PARTIAL,
                    .cpu_block = {4, 1},
                    .gpu_block = {from->axis == ACROSS && levels == 1 ? 4 : 1, 1},
                    .defines = {{"DIVIDES", divisor != 0}},
                    .constants = {{"divisor", divisor}}};
    if (from->axis == DOWN) {
        pass.name = "sum_down";
        pass.flags |= HT_ALIGNED;
        pass.cpu_block = pass.gpu_block = (ht_size){1, rows_for(radius)};
    }
    return add_window(step, pass, from, levels, radius);
}

static void add_levels(ht_step *step, ladder *self)
{
    for (int level = 1; level < self->levels; level++)
        self->images[level] = add_sum(step, self, level, self->spans[level] / 2, 0);
}

static const ht_image *sum_along(ht_step *step, const ht_image *input, int axis, int radius,
                                 double divisor)
{
    if (!radius && !divisor)
        return input;
    int sharing = axis == DOWN ? rows_for(radius) : 1;
    ladder pieces = cheapest_ladder(input, axis, 2 * radius + 2 - sharing, sharing);
    add_levels(step, &pieces);
    return add_sum(step, &pieces, pieces.levels, radius, divisor);
}

/* Sums along the axes from t down to `last`, which divides. */
static const ht_image *sum_down_to(ht_step *step, const ht_image *input, ht_window window, int last,
                                   double divisor)
{
    for (int axis = HT_ALONG_T; axis >= last; axis--)
        input = sum_along(step, input, axis, window.radii[axis], axis == last ? divisor : 0);
    return input;
}

const ht_image *ht_square_mean(ht_step *step, const ht_image *input, ht_window window)
{
    return sum_down_to(step, input, window, ACROSS, (double)ht_window_samples(window));
}

const ht_image *ht_disk_mean(ht_step *step, const ht_image *input, ht_window window)
{
    const int wide = window.radii[ACROSS], radius = window.radii[DOWN];
    int32_t *reaches = step->allocate(step, wide + 1, sizeof *reaches);
    if (!reaches)
        return NULL;
    for (int dx = 0; dx <= wide; dx++)
        reaches[dx] = ht_window_reach(window, DOWN, dx);
    /* Columns have every length, so each level serves for an equal part of their digits. */
    int low = (int)cbrt(2 * radius) | 1;
    ladder pieces = {DOWN,
                     radius > 2 * DISK_ROWS ? MAX_LEVELS : 1,
                     {1, low, low * low},
                     {sum_down_to(step, input, window, HT_ALONG_Z, 0)}};
    add_levels(step, &pieces);
    ht_pass pass = {.name = "disk",
                    .policy = HT_AVERAGE,
                    .flags = HT_ALIGNED,
                    .halo = {.x = wide},
                    .cpu_block = {1, DISK_ROWS},
                    .gpu_block = {1, DISK_ROWS},
                    .defines = {{"DISK", 1}, {"WIDE", wide}},
                    .constants = {{"divisor", (double)ht_window_samples(window)}},
                    .tables = {{"reaches", HT_INT32, wide + 1, reaches}}};
    return add_window(step, pass, &pieces, pieces.levels, radius);
}

/* ---- Variances ---- */

/* Down the image `input` is samples, and across it the moments of their columns. */
static const ht_image *moments_along(ht_step *step, const ht_image *samples, const ht_image *input,
                                     int axis, ht_window window)
{
    const int radius = window.radii[axis];
    ladder pieces = cheapest_ladder(input, axis, 2 * radius + 1, 1);
    double count = axis == DOWN ? 1 : 2 * window.radii[DOWN] + 1;
    int groups = samples->may_be_invalid || samples->alpha >= 0 ? 4 : 3;
    for (int level = 1;; level++) {
        bool top = level == pieces.levels, last = top && axis == ACROSS;
        ht_pass pass = {.name = "moments",
                        .policy = HT_OWN,
                        .flags = HT_ALL_BANDS | (last ? 0 : HT_PARTIAL),
                        .defines = {{"SAMPLES", axis == DOWN},
                                    {"SAMPLE_BANDS", samples->bands},
                                    {"ALPHA", samples->alpha},
                                    {"LAST", last}},
                        .constants = {{"count0", count},
                                      {"count1", count * pieces.spans[1]},
                                      {"count2", count * pieces.spans[2]}},
                        .bands = samples->bands * (last ? 2 : groups)};
        if (top)
            return add_window(step, pass, &pieces, level, radius);
        pieces.images[level] = add_window(step, pass, &pieces, level, pieces.spans[level] / 2);
    }
}

const ht_image *ht_square_moments(ht_step *step, const ht_image *input, ht_window window)
{
    if (input->bands > MAX_MOMENT_BANDS)
        return step->refuse(
            step, NULL, "its input has %d bands, and the limit is %d; select fewer with `bands`",
            input->bands, MAX_MOMENT_BANDS);
    const ht_image *columns = moments_along(step, input, ht_straight(step, input), DOWN, window);
    return moments_along(step, input, columns, ACROSS, window);
}
