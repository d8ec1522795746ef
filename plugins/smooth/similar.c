/* The means that weight each neighbour by its similarity to the centre. */
#include <math.h>

#include "../common/window.h"
#include "smooth.h"

#define MAX_RADIUS 64

static const char source[] = {
#include "kernels/smooth/similar.cl.inc"
};

static const ht_define defines[] = {{.vendor = "nvidia", .name = "HARDWARE_EXP2", .value = "1"},
                                    {0}};

static const ht_image *add_bilateral(ht_step *step, int radius, double sigma, double range)
{
    int64_t side = 2 * radius + 1, taps = 0;
    int32_t *reaches = step->allocate(step, side, sizeof *reaches);
    int32_t *middles = step->allocate(step, side, sizeof *middles);
    double *nearness = step->allocate(step, side * side, sizeof *nearness);
    if (!reaches || !middles || !nearness)
        return NULL;
    for (int dx = -radius; dx <= radius; dx++) {
        int reach = reaches[dx + radius] =
            ht_window_reach((ht_window){.radius = radius, .disk = true}, dx);
        middles[dx + radius] = (int32_t)taps + reach;
        for (int dy = -reach; dy <= reach; dy++)
            nearness[taps++] = -M_LOG2E / 2 * (dx * dx + dy * dy) / (sigma * sigma);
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
    double sigma = step->arg(step, "sigma")->number;
    double radius = given->given ? given->number : ceil(3 * sigma);
    if (radius > MAX_RADIUS)
        return step->refuse(step, "sigma",
                            "its radius would be %.0f, and the limit is %d; lower sigma, set "
                            "radius, or use `guided`",
                            radius, MAX_RADIUS);
    return add_bilateral(step, (int)radius, sigma, step->arg(step, "range")->number);
}

static const ht_param bilateral_params[] = {
    {.name = "sigma",
     .min = 0.01,
     .max = 1e6,
     .help = "the standard deviation in space, in pixels"},
    {.name = "range",
     .min = 1e-30,
     .max = 1e30,
     .help = "the standard deviation in value, in the image's units"},
    {.name = "radius",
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
    int patch = (int)step->arg(step, "patch")->number,
        search = (int)step->arg(step, "search")->number;
    double h = step->arg(step, "h")->number, noise = step->arg(step, "noise")->number;
    double area = (2 * patch + 1) * (2 * patch + 1), scale = M_LOG2E / (h * h);
    return step->pass(
        step,
        &(ht_pass){
            .name = "nlmeans",
            .policy = HT_SKIP,
            .flags = HT_LANES | HT_KEEP_ALPHA,
            .halo = {patch + search, patch + search},
            .cpu_block = {1, 8},
            .gpu_block = {1, 8},
            .defines = {{"PATCH", patch}, {"SEARCH", search}, {"ALPHA", step->inputs[0]->alpha}},
            .constants = {{"scale", scale / area}, {"allowance", 2 * noise * noise * scale}}});
}

static const ht_param nlmeans_params[] = {
    {.name = "h",
     .min = 1e-15,
     .max = 1e15,
     .help = "the strength, near the noise's standard deviation, in the image's units"},
    {.name = "patch",
     .kind = HT_INTEGER,
     .preset = "3",
     .max = MAX_RADIUS,
     .help = "the radius of the squares that are compared, in pixels"},
    {.name = "search",
     .kind = HT_INTEGER,
     .preset = "10",
     .max = MAX_RADIUS,
     .help = "the radius of the square that is averaged, in pixels"},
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
