#include "../common/gaussian.h"
#include "smooth.h"

static const ht_image *build(ht_step *step)
{
    step->declare(step, HT_ANY_ORIENTATION | HT_ANY_SCALE);
    return ht_gaussian(step, step->inputs[0], step->arg(step, "sigma")->number,
                       step->arg(step, "sigma_z")->number, step->arg(step, "truncate")->number);
}

static const ht_param params[] = {
    {.name = "sigma", .max = 4096, .help = "the standard deviation, in pixels"},
    {.name = "sigma_z", .preset = "0", .max = 4096, .help = "the same along z, in planes"},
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
