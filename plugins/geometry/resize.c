#include <inttypes.h>
#include <math.h>

#include "../common/window.h"
#include "geometry.h"

/* The most taps that one float sums well. */
#define SHORT_SUM 1024
/* Past this ratio, the samples of neighbouring outputs are too far apart to load together. */
#define MOST_SPAN 5
/* In rows. */
#define TALL_WINDOW 100
/* halotile accepts two inputs of a step whose corners are this close, in their pixels. */
#define SAME_GRID 0.05
/* Up to this, in pixels of the coarser image, the result moves onto the other grid. Landsat's bands
 * share the centres of their corner pixels, which puts their corners a quarter of a pixel apart
 * each way. */
#define MOST_SHIFT 0.45

static const char source[] = {
#include "kernels/geometry/resize.cl.inc"
};

/* ---- The size ---- */

static double pixel_side(const ht_image *image)
{
    const double *p = image->ground;
    return fmin(hypot(p[1], p[4]), hypot(p[2], p[5]));
}

/* How far apart their corners lie at most, on the ground. */
static double extent_gap(const ht_image *a, const ht_image *b)
{
    const double *p = a->ground, *q = b->ground;
    double gap = 0;
    for (int corner = 0; corner < 4; corner++) {
        double right = corner & 1, low = corner >> 1, apart[2];
        for (int i = 0; i < 6; i += 3)
            apart[i / 3] = p[i] - q[i] +
                           right * (p[i + 1] * (double)a->width - q[i + 1] * (double)b->width) +
                           low * (p[i + 2] * (double)a->height - q[i + 2] * (double)b->height);
        gap = fmax(gap, hypot(apart[0], apart[1]));
    }
    return gap;
}

/* Lays the axes on the grid of `like`, where that is a little off the input's. */
static bool follow_ground(ht_step *step, const ht_arg *like, ht_sampling axes[2])
{
    const ht_image *input = step->inputs[0], *other = like->image;
    if (!input->georeferenced || !other->georeferenced)
        return true;
    const double *p = input->ground, *q = other->ground;
    double gap = extent_gap(input, other), coarser = fmax(pixel_side(input), pixel_side(other));
    bool can_move =
        p[2] == 0 && p[4] == 0 && q[2] == 0 && q[4] == 0 && q[1] / p[1] > 0 && q[5] / p[5] > 0;
    /* The result has the other image's pixels, so a later step measures the gap in those. */
    if (gap <= SAME_GRID * (can_move ? pixel_side(other) : coarser))
        return true;
    if (!can_move || gap / coarser > MOST_SHIFT)
        return step->refuse(step, "like",
                            "%s and %s cover different ground; crop or warp them to one extent",
                            step->input_names[0], like->text);
    axes[0].origin = (q[0] - p[0]) / p[1];
    axes[0].ratio = q[1] / p[1];
    axes[1].origin = (q[3] - p[3]) / p[5];
    axes[1].ratio = q[5] / p[5];
    return true;
}

static double scaled_side(int64_t side, double scale)
{
    return fmax(floor((double)side * scale + 0.5), 1);
}

/* For `scale`, `width` and `height`. Returns false after a refusal. */
static bool choose_size(ht_step *step, ht_sampling axes[2])
{
    const ht_image *input = step->inputs[0];
    const ht_arg *scale = step->arg(step, "scale");
    const ht_arg *width = step->arg(step, "width"), *height = step->arg(step, "height");
    if (scale->given && scale->number == 0)
        return step->refuse(step, "scale", "scale must be above 0");
    double factor = scale->given   ? scale->number
                    : width->given ? width->number / (double)input->width
                                   : height->number / (double)input->height;
    double across = width->given ? width->number : scaled_side(input->width, factor);
    double down = height->given ? height->number : scaled_side(input->height, factor);
    if (across > INT32_MAX || down > INT32_MAX)
        return step->refuse(step, NULL,
                            "its result would be %.0f x %.0f pixels, and the limit is %d a side",
                            across, down, INT32_MAX);
    axes[0] = ht_whole_sampling(input->width, (int64_t)across);
    axes[1] = ht_whole_sampling(input->height, (int64_t)down);
    return true;
}

/* Lays out the result's x and y. Returns false after a refusal. */
static bool choose_axes(ht_step *step, ht_sampling axes[HT_AXIS_COUNT])
{
    const ht_arg *like = step->arg(step, "like");
    bool has_size = step->arg(step, "width")->given || step->arg(step, "height")->given;
    bool has_resolution = step->arg(step, "resolution")->given;
    int ways = step->arg(step, "scale")->given + has_size + has_resolution + like->given;
    if (!ways && (step->arg(step, "scale_z")->given || step->arg(step, "scale_t")->given))
        return true;
    if (ways != 1)
        return step->refuse(step, NULL,
                            "give its size in one way: scale, or width and height (one of them is "
                            "enough), or resolution, or like");
    if (!like->given)
        return has_resolution ? ht_sampling_of_resolution(step, axes) : choose_size(step, axes);
    axes[0] = ht_whole_sampling(step->inputs[0]->width, like->image->width);
    axes[1] = ht_whole_sampling(step->inputs[0]->height, like->image->height);
    return follow_ground(step, like, axes);
}

/* For `scale_z` and `scale_t`. Returns false after a refusal. */
static bool choose_planes(ht_step *step, ht_sampling axes[HT_AXIS_COUNT])
{
    for (int axis = HT_ALONG_Z; axis <= HT_ALONG_T; axis++) {
        const char *key = axis == HT_ALONG_Z ? "scale_z" : "scale_t";
        const ht_arg *scale = step->arg(step, key);
        double planes = scaled_side(axes[axis].from, scale->number);
        if (!scale->given || scale->number == 1)
            continue;
        if (axis == HT_ALONG_Z && step->arg(step, "resolution")->count > 2)
            return step->refuse(step, key, "resolution has a step along z, so leave out scale_z");
        if (scale->number == 0 || planes > INT32_MAX)
            return step->refuse(step, key, "%s must be above 0, and give at most %d planes", key,
                                INT32_MAX);
        if (!ht_require_planes(step, key, axis))
            return false;
        axes[axis] = ht_whole_sampling(axes[axis].from, (int64_t)planes);
    }
    return true;
}

/* ---- The passes ---- */

static ht_pass scaling(const char *name, const ht_image *input, ht_sampling x, ht_sampling y)
{
    return (ht_pass){.name = name,
                     .source = source,
                     .kind = HT_RESAMPLE,
                     .flags = HT_LANES,
                     .inputs = {input},
                     .border = HT_BORDER_NEAREST,
                     .width = x.to,
                     .height = y.to,
                     .map = {x.origin, x.ratio, 0, y.origin, 0, y.ratio}};
}

static const ht_image *pick(ht_step *step, const ht_image *input, ht_sampling x, ht_sampling y)
{
    ht_pass pass = scaling("nearest", input, x, y);
    pass.flags |= HT_SELECTS;
    pass.halo.x = !ht_is_whole_sampling(x);
    pass.halo.y = !ht_is_whole_sampling(y);
    pass.tables[0] = (ht_table){"columns", HT_INT32, x.to, ht_pick_axis(step, x)};
    pass.tables[1] = (ht_table){"rows", HT_INT32, y.to, ht_pick_axis(step, y)};
    return step->pass(step, &pass);
}

/* Outputs below each other share samples if their windows overlap much. */
static bool shares_rows(int taps, double ratio)
{
    return taps > 8 && taps > 3 * ratio;
}

/* Outputs side by side share their weights. A window too tall for the cache is read in longer
 * stretches of each row. */
static ht_size block_down(int taps, double ratio)
{
    return (ht_size){!shares_rows(taps, ratio) ? 8 : taps > TALL_WINDOW ? 16 : 3, 4};
}

static const ht_image *weigh(ht_step *step, const ht_image *input, bool down, ht_sampling along,
                             ht_kernel kernel, unsigned flags)
{
    ht_axis_weights axis;
    if (!input || !ht_weigh_axis(step, kernel, along, &axis))
        return NULL;
    int64_t size = along.to, other = down ? input->width : input->height;
    ht_sampling kept = ht_whole_sampling(other, other);
    ht_pass pass =
        down ? scaling("down", input, kept, along) : scaling("across", input, along, kept);
    pass.policy = HT_AVERAGE;
    pass.flags |= flags | ht_kernel_flags(kernel);
    if (along.wraps)
        pass.border = HT_BORDER_WRAP;
    *(down ? &pass.halo.y : &pass.halo.x) = axis.halo;
    pass.cpu_block = down ? block_down(axis.taps, pass.map[5]) : (ht_size){1, 8};
    pass.gpu_block = down ? (ht_size){1, 1} : (ht_size){1, 2};
    pass.defines[0] = (ht_named){"LONG", axis.taps > SHORT_SUM};
    pass.defines[1] = (ht_named){"SPAN", pass.map[1] <= MOST_SPAN ? ceil(pass.map[1]) : 0};
    pass.defines[2] = (ht_named){"HALVES", pass.map[1] == 2};
    pass.defines[3] =
        (ht_named){"EXCESS", pass.map[1] < 1.5 ? ceil(16 * fmax(pass.map[1] - 1, 0)) : 0};
    pass.defines[4] = (ht_named){"ROW_BY_ROW", down && !shares_rows(axis.taps, pass.map[5])};
    pass.constants[0] = (ht_named){"taps", axis.taps};
    pass.tables[0] = (ht_table){"starts", HT_INT32, size, axis.starts};
    pass.tables[1] = (ht_table){"counts", HT_INT32, size, axis.counts};
    pass.tables[2] = (ht_table){"weights", HT_FLOAT64, axis.taps * size, axis.weights};
    return step->pass(step, &pass);
}

static bool is_unchanged(ht_sampling axis)
{
    return axis.from == axis.to && ht_is_whole_sampling(axis);
}

/* Nearest has one, since it takes the left or the upper of two samples that are as near. */
static bool has_direction(ht_step *step)
{
    const ht_arg *kernel = step->arg(step, "kernel");
    bool picks = kernel->given ? kernel->number == HT_NEAREST : step->inputs[0]->categorical;
    return picks || !step->arg(step, "scale")->given;
}

static const ht_image *resize_in_plane(ht_step *step, const ht_image *input,
                                       const ht_sampling axes[2], ht_kernel kernel)
{
    bool keeps_x = is_unchanged(axes[0]), keeps_y = is_unchanged(axes[1]);
    if (!input || (keeps_x && keeps_y))
        return input;
    if (kernel == HT_NEAREST)
        return pick(step, input, axes[0], axes[1]);
    if (keeps_x || keeps_y)
        return weigh(step, input, keeps_x, axes[keeps_x], kernel, 0);
    /* Going across costs more, so it is done where there are fewer rows. */
    bool down = axes[1].to < input->height;
    const ht_image *half = weigh(step, input, down, axes[down], kernel, HT_PARTIAL);
    return weigh(step, half, !down, axes[!down], kernel, 0);
}

/* Resamples those of z and t that get fewer planes, or else those that get more. */
static const ht_image *resize_stack(ht_step *step, const ht_image *input,
                                    const ht_sampling axes[HT_AXIS_COUNT], ht_kernel kernel,
                                    bool fewer)
{
    for (int axis = HT_ALONG_Z; axis <= HT_ALONG_T && input; axis++)
        if (!is_unchanged(axes[axis]) && (axes[axis].to < axes[axis].from) == fewer)
            input = ht_resize_planes(step, input, axis, axes[axis], kernel);
    return input;
}

static const ht_image *build(ht_step *step)
{
    step->declare(step, HT_ANY_SCALE | (has_direction(step) ? 0 : HT_ANY_ORIENTATION));
    const ht_image *image = step->inputs[0];
    ht_sampling axes[HT_AXIS_COUNT];
    for (int axis = 0; axis < HT_AXIS_COUNT; axis++)
        axes[axis] = ht_whole_sampling(ht_size_along(image, axis), ht_size_along(image, axis));
    ht_kernel kernel;
    if (!choose_axes(step, axes) || !choose_planes(step, axes) || !ht_choose_kernel(step, &kernel))
        return NULL;
    for (int axis = 0; axis < 2; axis++)
        axes[axis].wraps = step->periods[axis] > 0;
    /* The planes themselves are resized where there are fewest of them. */
    image = resize_in_plane(step, resize_stack(step, image, axes, kernel, true), axes, kernel);
    return resize_stack(step, image, axes, kernel, false);
}

static const ht_param params[] = {
    {.name = "scale",
     .optional = true,
     .max = INT32_MAX,
     .help = "the factor for both sides: 0.5 halves them"},
    {.name = "scale_z",
     .optional = true,
     .max = INT32_MAX,
     .help = "the factor for the planes along z"},
    {.name = "scale_t", .optional = true, .max = INT32_MAX, .help = "the factor for the frames"},
    {.name = "width",
     .kind = HT_INTEGER,
     .optional = true,
     .min = 1,
     .max = INT32_MAX,
     .help = "in pixels; without height, the shape is kept"},
    {.name = "height",
     .kind = HT_INTEGER,
     .optional = true,
     .min = 1,
     .max = INT32_MAX,
     .help = "in pixels; without width, the shape is kept"},
    {.name = "resolution",
     .quantity = HT_METRES,
     .kind = HT_LIST,
     .optional = true,
     .help = "the size of a pixel, or its width and height, in the unit of the image's coordinate "
             "system; with a unit of its own, a third length is the step along z"},
    {.name = "like",
     .kind = HT_STEP,
     .optional = true,
     .help = "a step whose grid to take; georeferenced images must cover the same ground, to "
             "within 0.45 of the larger pixel"},
    {.name = "kernel",
     .kind = HT_CHOICE,
     .preset = "lanczos",
     .choices = "nearest, linear, cubic, lanczos, area",
     .help = "how to weigh the input's pixels; classes and masks take nearest"},
    {0},
};

const ht_filter ht_resize_filter = {
    .name = "resize",
    .summary = "Scale the image up or down",
    .help =
        "Give one of `scale`, a size, `resolution` or `like`, unless only z or t is scaled. A side "
        "of n pixels becomes `floor(n * "
        "scale + 0.5)`, and at least 1. Georeferencing, the voxel size and the time between frames "
        "follow.\n\n"
        "With `resolution`, pixels have exactly that size, and the first corner stays in place. As "
        "with `gdalwarp -tr`, their number is rounded, so the far edges move by up to half a new "
        "pixel.\n\n"
        "As in Pillow's `resize` on floats, a kernel widens when it shrinks the image, and stops "
        "at the edge, unless the image wraps. `area` weighs each pixel by exactly how much of it "
        "is covered. A result is valid if valid samples have at least half of its weight. Beside "
        "invalid or transparent samples it stays within the range of the others.",
    .params = params,
    .build = build,
};
