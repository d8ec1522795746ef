#include <math.h>

#include "point.h"
#include "tone.h"

typedef struct law {
    double gamma, white;
} law;

static double power(double sample, const void *data)
{
    const law *by = data;
    return copysign(by->white * pow(fabs(sample) / by->white, by->gamma), sample);
}

static const ht_image *build(ht_step *step)
{
    step->declare(step, HT_ANY_ORIENTATION);
    law by = {step->arg(step, "gamma")->number, step->inputs[0]->white};
    ht_pass pass = {.name = "gamma",
                    .flags = HT_NEW_UNITS | (by.gamma > 2 ? HT_MAKES_INFINITE : 0),
                    .constants = {{"exponent", by.gamma}, {"white", by.white}}};
    ht_tabulate(step, &pass, power, &by);
    return ht_tone_pass(step, pass);
}

static const ht_param params[] = {
    {.name = "gamma", .min = 0.01, .max = 100, .help = "the exponent; below 1 brightens"},
    {0},
};

const ht_filter ht_gamma_filter = {
    .name = "gamma",
    .summary = "Brighten or darken by a power law",
    .help = "The result is `white * (sample / white) ^ gamma`, as in scikit-image's "
            "`adjust_gamma`. A negative sample keeps its sign.",
    .params = params,
    .build = build,
};
