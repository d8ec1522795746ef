/* The means that weight each neighbour by its similarity to the centre. */
#include <math.h>
#include <stdlib.h>

#include "../common/window.h"
#include "smooth.h"

#define MAX_RADIUS 64

static const char source[] = {
#include "kernels/smooth/similar.cl.inc"
};

static const ht_define defines[] = {{.vendor = "nvidia", .name = "HARDWARE_EXP2", .value = "1"},
                                    {0}};

/* The kernel goes through a square, so the columns beside an ellipse have one tap of no weight. */
static const ht_image *add_bilateral(ht_step *step, ht_window disk, const double sigmas[2],
                                     double range)
{
    const int radius = (int)fmax(disk.radii[0], disk.radii[1]);
    const double squash = sigmas[0] * sigmas[0] / (sigmas[1] * sigmas[1]);
    int64_t side = 2 * radius + 1, taps = 0;
    int32_t *reaches = step->allocate(step, side, sizeof *reaches);
    int32_t *middles = step->allocate(step, side, sizeof *middles);
    double *nearness = step->allocate(step, side * side, sizeof *nearness);
    if (!reaches || !middles || !nearness)
        return NULL;
    for (int dx = -radius; dx <= radius; dx++) {
        int reach = reaches[dx + radius] = (int)fmax(ht_window_reach(disk, HT_ALONG_Y, dx), 0);
        middles[dx + radius] = (int32_t)taps + reach;
        for (int dy = -reach; dy <= reach; dy++)
            nearness[taps++] =
                abs(dx) > disk.radii[0]
                    ? -1e30
                    : -M_LOG2E / 2 * (dx * dx + dy * dy * squash) / (sigmas[0] * sigmas[0]);
    }
    return step->pass(step,
                      &(ht_pass){.name = "bilateral",
                                 .policy = HT_SKIP,
                                 .flags = HT_LANES | HT_KEEP_ALPHA,
                                 .halo = {radius, radius},
                                 .cpu_block = {16, 32},
                                 .gpu_block = {1, 4},
                                 .defines = {{"RADIUS", radius}, {"ALPHA", step->inputs[0]->alpha}},
                                 .constants = {{"scale", sqrt(M_LOG2E / 2) / range}},
                                 .tables = {{"reaches", HT_INT32, side, reaches},
                                            {"middles", HT_INT32, side, middles},
                                            {"nearness", HT_FLOAT64, taps, nearness}}});
}

static const ht_image *build_bilateral(ht_step *step)
{
    step->declare(step, HT_ANY_ORIENTATION | HT_MIXES_VALUES);
    const ht_arg *given = step->arg(step, "radius");
    double sigmas[HT_AXIS_COUNT];
    ht_lengths_of(step, "sigma", false, sigmas);
    const double radii[] = {given->given ? given->number : ceil(3 * sigmas[0]),
                            given->given ? given->number_y : ceil(3 * sigmas[1])};
    const double radius = fmax(radii[0], radii[1]);
    if (radius > MAX_RADIUS)
        return step->refuse(step, "sigma",
                            "its radius would be %.0f, and the limit is %d; lower sigma, set "
                            "radius, or use `guided`",
                            radius, MAX_RADIUS);
    return add_bilateral(step, (ht_window){{(int)radii[0], (int)radii[1]}, true}, sigmas,
                         step->arg(step, "range")->number);
}

static const ht_param bilateral_params[] = {
    {.name = "sigma",
     .quantity = HT_LENGTH,
     .min = 0.01,
     .max = 1e6,
     .help = "the standard deviation in space, in pixels"},
    {.name = "range",
     .min = 1e-30,
     .max = 1e30,
     .help = "the standard deviation in value, in the image's units"},
    {.name = "radius",
     .quantity = HT_LENGTH,
     .kind = HT_INTEGER,
     .optional = true,
     .max = MAX_RADIUS,
     .help = "of the disk, in pixels; default: 3 sigma, rounded up"},
    {0},
};

const ht_filter ht_bilateral_filter = {
    .name = "bilateral",
    .summary = "Edge-preserving smoothing",
    .help =
        "It averages a disk, and weights each neighbour by a Gaussian of its distance and another "
        "of its difference from the centre. Each band is filtered alone, and alpha is kept.",
    .params = bilateral_params,
    .source = source,
    .defines = defines,
    .build = build_bilateral,
};

static const ht_image *build_nlmeans(ht_step *step)
{
    step->declare(step, HT_ANY_ORIENTATION | HT_MIXES_VALUES);
    const ht_window patch = ht_box_of(step, "patch", true),
                    search = ht_box_of(step, "search", true);
    double h = step->arg(step, "h")->number, noise = step->arg(step, "noise")->number;
    double area = (double)ht_window_samples(patch), scale = M_LOG2E / (h * h);
    ht_pass pass = {
        .name = "nlmeans",
        .policy = HT_SKIP,
        .flags = HT_LANES | HT_KEEP_ALPHA,
        .cpu_block = {1, 8},
        .gpu_block = {1, 8},
        .defines = {{"ALPHA", step->inputs[0]->alpha}},
        .constants = {{"scale", scale / area}, {"allowance", 2 * noise * noise * scale}}};
    static const char *const names[HT_AXIS_COUNT][2] = {{"PATCH_X", "SEARCH_X"},
                                                        {"PATCH_Y", "SEARCH_Y"},
                                                        {"PATCH_Z", "SEARCH_Z"},
                                                        {"PATCH_T", "SEARCH_T"}};
    for (int axis = 0; axis < HT_AXIS_COUNT; axis++) {
        ht_set_halo(&pass, axis, patch.radii[axis] + search.radii[axis]);
        pass.defines[1 + 2 * axis] = (ht_named){names[axis][0], patch.radii[axis]};
        pass.defines[2 + 2 * axis] = (ht_named){names[axis][1], search.radii[axis]};
    }
    return step->pass(step, &pass);
}

#define ACROSS_PLANES(key, measure, text)                                                          \
    {                                                                                              \
        .name = (key), .kind = HT_INTEGER, .preset = "0", .max = MAX_RADIUS,                       \
        .quantity = (measure), .help = (text)                                                      \
    }

static const ht_param nlmeans_params[] = {
    {.name = "h",
     .min = 1e-15,
     .max = 1e15,
     .help = "the strength, near the noise's standard deviation, in the image's units"},
    {.name = "patch",
     .quantity = HT_LENGTH,
     .kind = HT_INTEGER,
     .preset = "3",
     .max = MAX_RADIUS,
     .help = "the radius of the squares that are compared, in pixels"},
    {.name = "search",
     .quantity = HT_LENGTH,
     .kind = HT_INTEGER,
     .preset = "10",
     .max = MAX_RADIUS,
     .help = "the radius of the square that is averaged, in pixels"},
    ACROSS_PLANES("patch_z", HT_LENGTH_Z, "how far the patches reach along z, in planes"),
    ACROSS_PLANES("search_z", HT_LENGTH_Z, "how far the average reaches along z, in planes"),
    ACROSS_PLANES("patch_t", HT_DURATION, "how far the patches reach along t, in frames"),
    ACROSS_PLANES("search_t", HT_DURATION, "how far the average reaches along t, in frames"),
    {.name = "noise",
     .preset = "0",
     .max = 1e15,
     .help = "the noise's standard deviation, if known, in the image's units"},
    {0},
};

const ht_filter ht_nlmeans_filter = {
    .name = "nlmeans",
    .summary = "Non-local means: denoising that keeps texture",
    .help = "This is the method of Buades, Coll and Morel. The centre weighs 1, and a neighbour "
            "`exp(-max(d - 2 * noise^2, 0) / h^2)`, where d is the mean squared difference between "
            "their patches. Each band is filtered alone, and alpha is kept.",
    .params = nlmeans_params,
    .source = source,
    .defines = defines,
    .build = build_nlmeans,
};
