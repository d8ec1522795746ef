#include "../common/gaussian.h"
#include "../common/straight.h"
#include "detail.h"

static const ht_image *build(ht_step *step)
{
    step->declare(step,
                  HT_ANY_ORIENTATION | (step->arg(step, "threshold")->number ? 0 : HT_ANY_SCALE));
    const ht_image *input = step->inputs[0];
    double sigmas[HT_AXIS_COUNT];
    ht_lengths_of(step, "sigma", false, sigmas);
    const ht_image *blurred = ht_gaussian(step, ht_straight(step, input), sigmas, HT_TRUNCATE);
    return ht_detail_pass(
        step, (ht_pass){.name = "unsharp",
                        .inputs = {input, blurred},
                        .constants = {{"amount", step->arg(step, "amount")->number},
                                      {"threshold", step->arg(step, "threshold")->number}}});
}

static const ht_param params[] = {
    {.name = "sigma",
     .quantity = HT_LENGTH,
     .max = 4096,
     .help = "the standard deviation of the blur, in pixels"},
    {.name = "amount", .preset = "1", .help = "how many times the detail is added"},
    {.name = "threshold",
     .preset = "0",
     .max = 1e30,
     .help = "detail below this is left alone, in the image's units"},
    {0},
};

const ht_filter ht_unsharp_filter = {
    .name = "unsharp",
    .summary = "Sharpening by an unsharp mask",
    .help =
        "The result is `sample + amount * (sample - blur)`, with a Gaussian blur. Alpha is kept.",
    .params = params,
    .build = build,
};
