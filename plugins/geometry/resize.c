#include <inttypes.h>
#include <math.h>

#include "geometry.h"

/* The most taps that one float sums well. */
#define SHORT_SUM 1024
/* Past this ratio, the samples of neighbouring outputs are too far apart to load together. */
#define MOST_SPAN 5
/* In rows. */
#define TALL_WINDOW 100
/* Extents agree if their corners are this close, in pixels of the coarser image. */
#define EXTENT_TOLERANCE 0.05

static const char source[] = {
#include "kernels/geometry/resize.cl.inc"
};

/* ---- The size ---- */

static bool same_extent(const ht_image *a, const ht_image *b)
{
    const double *p = a->ground, *q = b->ground;
    double pixel = fmax(fmin(hypot(p[1], p[4]), hypot(p[2], p[5])),
                        fmin(hypot(q[1], q[4]), hypot(q[2], q[5])));
    for (int corner = 0; corner < 4; corner++) {
        double right = corner & 1, low = corner >> 1, apart[2];
        for (int i = 0; i < 6; i += 3)
            apart[i / 3] = p[i] - q[i] +
                           right * (p[i + 1] * (double)a->width - q[i + 1] * (double)b->width) +
                           low * (p[i + 2] * (double)a->height - q[i + 2] * (double)b->height);
        if (hypot(apart[0], apart[1]) > EXTENT_TOLERANCE * pixel)
            return false;
    }
    return true;
}

static double scaled_side(int64_t side, double scale)
{
    return fmax(floor((double)side * scale + 0.5), 1);
}

/* Stores the result's width and height, and returns the input; or NULL after a refusal. */
static const ht_image *choose_size(ht_step *step, double size[2])
{
    const ht_image *input = step->inputs[0];
    const ht_arg *scale = step->arg(step, "scale"), *like = step->arg(step, "like");
    const ht_arg *width = step->arg(step, "width"), *height = step->arg(step, "height");
    if (scale->given + like->given + (width->given || height->given) != 1)
        return step->refuse(step, NULL,
                            "give its size in one way: scale, or width and height (one of them is "
                            "enough), or like");
    if (scale->given && scale->number == 0)
        return step->refuse(step, "scale", "scale must be above 0");
    if (like->given) {
        if (input->georeferenced && like->image->georeferenced && !same_extent(input, like->image))
            return step->refuse(step, "like",
                                "%s and %s cover different ground; crop or warp them to one extent",
                                step->input_names[0], like->text);
        size[0] = (double)like->image->width;
        size[1] = (double)like->image->height;
        return input;
    }
    double factor = scale->given   ? scale->number
                    : width->given ? width->number / (double)input->width
                                   : height->number / (double)input->height;
    size[0] = width->given ? width->number : scaled_side(input->width, factor);
    size[1] = height->given ? height->number : scaled_side(input->height, factor);
    if (size[0] > INT32_MAX || size[1] > INT32_MAX)
        return step->refuse(step, NULL,
                            "its result would be %.0f x %.0f pixels, and the limit is %d a side",
                            size[0], size[1], INT32_MAX);
    return input;
}

/* ---- The passes ---- */

static ht_pass scaling(const char *name, const ht_image *input, int64_t width, int64_t height)
{
    return (ht_pass){.name = name,
                     .source = source,
                     .kind = HT_RESAMPLE,
                     .flags = HT_LANES,
                     .inputs = {input},
                     .border = HT_BORDER_NEAREST,
                     .width = width,
                     .height = height,
                     .map = {[1] = (double)input->width / (double)width,
                             [5] = (double)input->height / (double)height}};
}

static const ht_image *pick(ht_step *step, const ht_image *input, int64_t width, int64_t height)
{
    ht_pass pass = scaling("nearest", input, width, height);
    pass.flags |= HT_SELECTS;
    pass.tables[0] =
        (ht_table){"columns", HT_INT32, width, ht_pick_axis(step, input->width, width)};
    pass.tables[1] =
        (ht_table){"rows", HT_INT32, height, ht_pick_axis(step, input->height, height)};
    return step->pass(step, &pass);
}

/* Outputs side by side share their weights, and those below each other share samples if their
 * windows overlap much. A window too tall for the cache is read in longer stretches of each row. */
static ht_size block_down(int taps, double ratio)
{
    if (taps <= 8 || taps <= 3 * ratio)
        return (ht_size){8, 1};
    return (ht_size){taps > TALL_WINDOW ? 16 : 3, 4};
}

static const ht_image *weigh(ht_step *step, const ht_image *input, bool down, int64_t size,
                             ht_kernel kernel, unsigned flags)
{
    ht_axis_weights axis;
    if (!input || !ht_weigh_axis(step, kernel, down ? input->height : input->width, size, &axis))
        return NULL;
    ht_pass pass = down ? scaling("down", input, input->width, size)
                        : scaling("across", input, size, input->height);
    pass.policy = HT_AVERAGE;
    pass.flags |= flags;
    *(down ? &pass.halo.y : &pass.halo.x) = axis.halo;
    pass.cpu_block = down ? block_down(axis.taps, pass.map[5]) : (ht_size){1, 8};
    pass.gpu_block = down ? (ht_size){1, 1} : (ht_size){1, 2};
    pass.defines[0] = (ht_named){"LONG", axis.taps > SHORT_SUM};
    pass.defines[1] = (ht_named){"SPAN", pass.map[1] <= MOST_SPAN ? ceil(pass.map[1]) : 0};
    pass.defines[2] = (ht_named){"HALVES", pass.map[1] == 2};
    pass.defines[3] =
        (ht_named){"EXCESS", pass.map[1] < 1.5 ? ceil(16 * fmax(pass.map[1] - 1, 0)) : 0};
    pass.constants[0] = (ht_named){"taps", axis.taps};
    pass.tables[0] = (ht_table){"starts", HT_INT32, size, axis.starts};
    pass.tables[1] = (ht_table){"counts", HT_INT32, size, axis.counts};
    pass.tables[2] = (ht_table){"weights", HT_FLOAT64, axis.taps * size, axis.weights};
    return step->pass(step, &pass);
}

static const ht_image *build(ht_step *step)
{
    double size[2] = {0};
    ht_kernel kernel;
    const ht_image *input = choose_size(step, size);
    if (!input || !ht_choose_kernel(step, &kernel))
        return NULL;
    int64_t width = (int64_t)size[0], height = (int64_t)size[1];
    if (width == input->width && height == input->height)
        return input;
    if (kernel == HT_NEAREST)
        return pick(step, input, width, height);
    if (width == input->width || height == input->height)
        return weigh(step, input, width == input->width, width == input->width ? height : width,
                     kernel, 0);
    /* Going across costs more, so it is done where there are fewer rows. */
    bool down = height < input->height;
    const ht_image *half = weigh(step, input, down, down ? height : width, kernel, HT_PARTIAL);
    return weigh(step, half, !down, down ? width : height, kernel, 0);
}

static const ht_param params[] = {
    {.name = "scale",
     .optional = true,
     .max = INT32_MAX,
     .help = "the factor for both sides: 0.5 halves them"},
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
    {.name = "like",
     .kind = HT_STEP,
     .optional = true,
     .help = "a step whose size to take; georeferenced images must cover the same ground"},
    {.name = "kernel",
     .kind = HT_CHOICE,
     .preset = "lanczos",
     .choices = "nearest, linear, cubic, lanczos, area",
     .help = "how to weigh the input's pixels; palette indices take nearest"},
    {0},
};

const ht_filter ht_resize_filter = {
    .name = "resize",
    .summary = "Scale the image up or down",
    .help =
        "As Pillow's resize on floats: a kernel widens when it shrinks the image, and stops at "
        "the edge, whatever `border` says. `area` weighs each pixel by exactly how much of it is "
        "covered. A side of n pixels becomes floor(n scale + 0.5), and at least 1. A result is "
        "valid if valid samples have half of its weight or more. Georeferencing follows.",
    .params = params,
    .build = build,
};
