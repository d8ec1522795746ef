/* The filter `rollingball`. It follows ImageJ's form of Sternberg's method: the image is smoothed
 * and shrunk, opened with the cap of a ball, and enlarged again. The ball's centre may lie beyond
 * the image's edge, so the small image has a margin, in which nothing stops the ball. Along an axis
 * that wraps, the margin holds the image's other end. */
#include "ball.h"

#include <math.h>
#include <string.h>

#include "../common/span.h"

static const char source[] = {
#include "kernels/morphology/ball.cl.inc"
};

/* The ball along one axis. */
typedef struct ball_axis {
    int factor;    /* by which the image shrinks */
    double radius; /* in small pixels, as is the next */
    int reach;     /* of the cap */
    int64_t cells; /* the small image's side, without its margin */
    int margin;
    bool wraps;
} ball_axis;

/* The limits and the shares are ImageJ's. */
static ball_axis axis_of(double radius, int64_t side, bool wraps)
{
    const int factor = radius <= 10 ? 1 : radius <= 30 ? 2 : radius <= 100 ? 4 : 8;
    const int percent_cut = factor <= 2 ? 24 : factor == 4 ? 32 : 40;
    const double small = fmax(radius / factor, 1);
    const int cut = (int)(percent_cut * small) / 100;
    const int reach = (int)floor(small - cut + 0.5);
    return (ball_axis){
        factor, small, reach, (side + factor - 1) / factor, wraps ? 2 * reach + 1 : reach, wraps};
}

/* On pixels that are not square, the ball is round on the specimen. */
static double *heights_of(ht_step *step, const ball_axis axes[2], int64_t count)
{
    double *heights = step->allocate(step, count, sizeof *heights), *at = heights;
    const double top = sqrt(axes[0].radius * axes[1].radius);
    for (int dy = -axes[1].reach; heights && dy <= axes[1].reach; dy++)
        for (int dx = -axes[0].reach; dx <= axes[0].reach; dx++)
            *at++ =
                top * sqrt(fmax(1 - pow(dx / axes[0].radius, 2) - pow(dy / axes[1].radius, 2), 0));
    return heights;
}

/* Adds a pass of the ball. If its input is NULL, as after a refusal, so is the result. */
static const ht_image *add(ht_step *step, ht_pass pass, const ball_axis axes[2])
{
    const ht_named defines[] = {{"ACROSS", axes[0].factor},   {"DOWN", axes[1].factor},
                                {"REACH_X", axes[0].reach},   {"REACH_Y", axes[1].reach},
                                {"MARGIN_X", axes[0].margin}, {"MARGIN_Y", axes[1].margin},
                                {"WRAPS_X", axes[0].wraps},   {"WRAPS_Y", axes[1].wraps}};
    memcpy(pass.defines, defines, sizeof defines);
    pass.source = source;
    pass.policy = HT_OWN;
    pass.flags |= HT_LANES;
    pass.border = pass.border ? pass.border : HT_BORDER_NEAREST;
    return pass.inputs[0] ? step->pass(step, &pass) : NULL;
}

static const ht_image *roll(ht_step *step, const ht_image *small, const ball_axis axes[2])
{
    const int64_t count = (int64_t)(2 * axes[0].reach + 1) * (2 * axes[1].reach + 1);
    ht_pass pass = {.name = "lift",
                    .inputs = {small},
                    .halo = {axes[0].reach, axes[1].reach},
                    .cpu_block = {4, 1},
                    .tables = {{"heights", HT_FLOAT64, count, heights_of(step, axes, count)}}};
    pass.inputs[0] = add(step, pass, axes);
    pass.inputs[1] = small;
    pass.name = "trace";
    return add(step, pass, axes);
}

/* `sign` is -1 to roll the ball over the image, and not under it. The result has that sign too. */
static const ht_image *find_background(ht_step *step, double sign)
{
    const ht_image *input = step->inputs[0], *image = input;
    const ht_arg *radius = step->arg(step, "radius");
    const ball_axis axes[] = {axis_of(radius->number, input->width, step->periods[0] != 0),
                              axis_of(radius->number_y, input->height, step->periods[1] != 0)};
    const double across = axes[0].factor, down = axes[1].factor;
    const int32_t sides[] = {(int32_t)input->width, (int32_t)input->height, (int32_t)axes[0].cells,
                             (int32_t)axes[1].cells};
    if (step->arg(step, "smooth")->number != 0)
        image = add(step, (ht_pass){.name = "smooth", .inputs = {image}, .halo = {1, 1}}, axes);
    image = add(
        step,
        (ht_pass){.name = "shrink",
                  .kind = HT_RESAMPLE,
                  .inputs = {image},
                  .border = axes[0].wraps ? step->border : HT_BORDER_NEAREST,
                  .constants = {{"sense", sign}},
                  .tables = {{"sides", HT_INT32, 4, sides}},
                  .width = axes[0].cells + 2L * axes[0].margin,
                  .height = axes[1].cells + 2L * axes[1].margin,
                  .map = {-across * axes[0].margin, across, 0, -down * axes[1].margin, 0, down}},
        axes);
    return add(step,
               (ht_pass){.name = "enlarge",
                         .kind = HT_RESAMPLE,
                         .inputs = {roll(step, image, axes)},
                         .halo = {2, 2},
                         .tables = {{"sides", HT_INT32, 4, sides}},
                         .width = input->width,
                         .height = input->height,
                         .map = {axes[0].margin, 1 / across, 0, axes[1].margin, 0, 1 / down}},
               axes);
}

static const ht_image *build(ht_step *step)
{
    step->declare(step, HT_MIXES_VALUES);
    const ht_image *input = step->inputs[0];
    const bool light = step->arg(step, "background")->number != 0;
    const bool subtracts = step->arg(step, "output")->number == 0;
    const ht_span span = ht_nominal_span(input);
    const bool clips = span.integers && span.low == 0 && !input->widened;
    const ht_image *background = find_background(step, light ? -1 : 1);
    if (!background)
        return NULL;
    return step->pass(
        step,
        &(ht_pass){.name = "finish",
                   .policy = HT_OWN,
                   .flags = HT_LANES | (subtracts && !clips ? HT_WIDENS : 0) |
                            (subtracts && input->scaled ? HT_NEW_UNITS : 0),
                   .inputs = {input, background},
                   .defines = {{"SUBTRACTS", subtracts}, {"ALPHA", input->alpha}},
                   .constants = {{"sense", light ? -1 : 1},
                                 {"level", light && clips ? fmin(input->white, span.high) : 0},
                                 {"lowest", clips ? 0 : -INFINITY},
                                 {"highest", clips ? span.high : INFINITY}}});
}

static const ht_param params[] = {
    {.name = "radius",
     .preset = "50",
     .min = 0.1,
     .max = 2000,
     .quantity = HT_LENGTH,
     .help = "of the ball, in pixels; at least that of the largest object"},
    {.name = "background",
     .kind = HT_CHOICE,
     .preset = "dark",
     .choices = "dark, light",
     .help = "light is for dark objects, as in brightfield"},
    {.name = "output",
     .kind = HT_CHOICE,
     .preset = "objects",
     .choices = "objects, background",
     .help = "the image less its background, or the background itself"},
    {.name = "smooth",
     .kind = HT_FLAG,
     .preset = "yes",
     .help = "whether the ball rolls on a 3 x 3 mean, so that noise does not hold it back"},
    {0},
};

const ht_filter ht_rollingball_filter = {
    .name = "rollingball",
    .summary = "Subtract the background that a ball traces, as ImageJ does",
    .help = "This is ImageJ's Subtract Background, for each band and plane by itself. The ball's "
            "height is in the image's units, so it follows a deep image more closely than one of 8 "
            "bits, and acts as a flat square on floats from 0 to 1.\n\nUnsigned integers clip to "
            "their range, and a light background becomes white. Other types are widened to floats, "
            "and their background becomes 0. Invalid samples are left out, and alpha is kept.",
    .params = params,
    .source = source,
    .build = build,
};
