/* The filters that rest on the mean and variance of a square window. */
#include "../common/classes.h"
#include "../common/straight.h"
#include "box.h"
#include "smooth.h"

#define RADIUS_PARAM                                                                               \
    {                                                                                              \
        .name = "radius", .kind = HT_INTEGER, .max = HT_MAX_BOX_RADIUS, .quantity = HT_LENGTH,     \
        .help = "of the square window, in pixels"                                                  \
    }

static const char source[] = {
#include "kernels/smooth/variance.cl.inc"
};

static ht_image *add_point(ht_step *step, ht_pass pass)
{
    pass.policy = HT_SKIP;
    pass.flags |= HT_LANES | HT_KEEP_ALPHA;
    pass.bands = step->inputs[0]->bands;
    return step->pass(step, &pass);
}

static ht_image *from_moments(ht_step *step, ht_pass pass)
{
    pass.inputs[0] = step->inputs[0];
    pass.inputs[1] = ht_square_moments(step, step->inputs[0], ht_box_of(step, "radius", false));
    return add_point(step, pass);
}

static const ht_image *build_stddev(ht_step *step)
{
    step->declare(step, HT_ANY_ORIENTATION | HT_MIXES_VALUES);
    return from_moments(step,
                        (ht_pass){.name = "stddev", .flags = HT_NEW_MEANING, .type = HT_FLOAT32});
}

static const ht_param stddev_params[] = {RADIUS_PARAM, {0}};

const ht_filter ht_stddev_filter = {
    .name = "stddev",
    .summary = "The standard deviation of a window, as float32",
    .help = "It divides by the count, as NumPy's `std` does, and stays accurate where samples are "
            "large and differ little.",
    .params = stddev_params,
    .source = source,
    .build = build_stddev,
};

static const ht_image *build_sauvola(ht_step *step)
{
    step->declare(step, HT_ANY_ORIENTATION | HT_MIXES_VALUES);
    const ht_arg *range = step->arg(step, "range");
    ht_image *result = from_moments(
        step, (ht_pass){.name = "sauvola",
                        .flags = HT_NEW_MEANING,
                        .constants = {{"k", step->arg(step, "k")->number},
                                      {"range",
                                       range->given ? range->number : step->inputs[0]->white / 2}},
                        .type = HT_UINT8,
                        .holds = HT_UINT8});
    return ht_mark_as_mask(result);
}

static const ht_param sauvola_params[] = {
    RADIUS_PARAM,
    {.name = "k",
     .preset = "0.2",
     .min = -10,
     .max = 10,
     .help = "the fraction by which the threshold of a flat window lies below its mean"},
    {.name = "range",
     .optional = true,
     .min = 1e-30,
     .max = 1e30,
     .help = "the greatest standard deviation, in the image's units; default: half of white"},
    {0},
};

const ht_filter ht_sauvola_filter = {
    .name = "sauvola",
    .summary = "Sauvola's local threshold, for unevenly lit pages, as uint8",
    .help = "The result is 255 where a sample is above `mean * (1 + k * (deviation / range - 1))` "
            "of its window, and 0 elsewhere. With `border=mirror` it matches scikit-image's "
            "`threshold_sauvola`.",
    .params = sauvola_params,
    .source = source,
    .build = build_sauvola,
};

static const ht_image *build_lee(ht_step *step)
{
    step->declare(step, HT_ANY_ORIENTATION | HT_MIXES_VALUES);
    return from_moments(
        step, (ht_pass){.name = "lee", .constants = {{"looks", step->arg(step, "looks")->number}}});
}

static const ht_param lee_params[] = {
    RADIUS_PARAM,
    {.name = "looks",
     .preset = "1",
     .min = 0.01,
     .max = 1e6,
     .help = "the equivalent number of looks"},
    {0},
};

const ht_filter ht_lee_filter = {
    .name = "lee",
    .summary = "Lee's filter for radar speckle",
    .help = "The result is `mean + w * (sample - mean)`, where `w = max(0, 1 - mean^2 / (looks * "
            "variance))` in the window. Samples must be intensities, not decibels.",
    .params = lee_params,
    .source = source,
    .build = build_lee,
};

static const ht_image *build_guided(ht_step *step)
{
    step->declare(step, HT_ANY_ORIENTATION | HT_MIXES_VALUES);
    const ht_image *samples = ht_straight(step, step->inputs[0]);
    if (!samples)
        return NULL;
    const ht_window window = ht_box_of(step, "radius", false);
    ht_pass pass = {.name = "guided_slope",
                    .inputs = {samples, ht_square_moments(step, samples, window)},
                    .constants = {{"eps", step->arg(step, "eps")->number}}};
    const ht_image *slope = ht_square_mean(step, add_point(step, pass), window);
    pass.name = "guided_intercept";
    const ht_image *intercept = ht_square_mean(step, add_point(step, pass), window);
    return add_point(step,
                     (ht_pass){.name = "guided", .inputs = {step->inputs[0], slope, intercept}});
}

static const ht_param guided_params[] = {
    RADIUS_PARAM,
    {.name = "eps",
     .min = 1e-30,
     .max = 1e30,
     .help = "the variance below which a window is smoothed, in the image's units squared"},
    {0},
};

const ht_filter ht_guided_filter = {
    .name = "guided",
    .summary = "Edge-preserving smoothing that is fast at any radius",
    .help = "This is the guided filter of He, Sun and Tang, with each band as its own guide.",
    .params = guided_params,
    .source = source,
    .build = build_guided,
};
