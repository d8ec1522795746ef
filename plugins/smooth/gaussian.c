#include "../common/gaussian.h"
#include "smooth.h"

static const ht_image *build(ht_step *step)
{
    step->declare(step, HT_ANY_ORIENTATION | HT_ANY_SCALE);
    double sigmas[HT_AXIS_COUNT];
    ht_lengths_of(step, "sigma", true, sigmas);
    return ht_gaussian(step, step->inputs[0], sigmas, step->arg(step, "truncate")->number);
}

static const ht_param params[] = {
    HT_SIGMA_PARAM(0, "the standard deviation, in pixels"),
    HT_STACK_SIGMA_PARAMS,
    {.name = "truncate", .preset = "4", .max = 100, .help = "where the window ends, in sigmas"},
    {0},
};

const ht_filter ht_gaussian_filter = {
    .name = "gaussian",
    .summary = "Gaussian blur",
    .help = "It matches SciPy's `gaussian_filter`. The window may reach up to 4,096 pixels from "
            "its centre.",
    .params = params,
    .build = build,
};
