/* The filters that measure edges, blobs and ridges. */
#include <math.h>
#include <stdlib.h>

#include "../common/gaussian.h"
#include "../common/straight.h"
#include "detail.h"

/* Below this a sampled Gaussian has no derivative to speak of. */
#define LEAST_SIGMA 0.1
#define DOG_RATIO 1.6
#define RIDGE_TRUNCATE 8

static const ht_image *add_measure(ht_step *step, ht_pass pass)
{
    pass.inputs[0] = step->inputs[0];
    pass.flags = HT_NEW_MEANING;
    pass.type = HT_FLOAT32;
    return ht_detail_pass(step, pass);
}

static const ht_image *differentiate(ht_step *step, const ht_image *input,
                                     const ht_taps taps[HT_AXIS_COUNT])
{
    return ht_separable(step, input, taps, HT_DIFFERENCE, 0);
}

static const ht_image *build_sobel(ht_step *step)
{
    step->declare(step, HT_ANY_ORIENTATION);
    return add_measure(
        step, (ht_pass){.name = "sobel", .halo = {1, 1}, .cpu_block = {1, 4}, .gpu_block = {1, 4}});
}

const ht_filter ht_sobel_filter = {
    .name = "sobel",
    .summary = "The strength of edges, as float32",
    .help = "The result is the magnitude of SciPy's `sobel` along x and y, so a slope of 1 a pixel "
            "gives 8.",
    .build = build_sobel,
};

static const ht_image *build_log(ht_step *step)
{
    step->declare(step, HT_ANY_ORIENTATION);
    const ht_image *input = ht_straight(step, step->inputs[0]);
    double sigmas[HT_AXIS_COUNT];
    ht_taps blurs[HT_AXIS_COUNT];
    ht_lengths_of(step, "sigma", true, sigmas);
    ht_gaussian_taps_along(step, "sigma", sigmas, HT_TRUNCATE, blurs);
    ht_pass pass = {.name = "log"};
    int axes = 0;
    for (int axis = 0; axis < HT_AXIS_COUNT; axis++) {
        const char *param = axis == HT_ALONG_Z   ? "sigma_z"
                            : axis == HT_ALONG_T ? "sigma_t"
                                                 : "sigma";
        if (sigmas[axis] == 0)
            continue;
        if (sigmas[axis] < LEAST_SIGMA)
            return step->refuse(step, param,
                                "%s is too small; use 0, or a tenth of a plane or more", param);
        ht_taps taps[HT_AXIS_COUNT] = {blurs[0], blurs[1], blurs[2], blurs[3]};
        taps[axis] = ht_gaussian_taps(step, param, sigmas[axis], HT_TRUNCATE, 2);
        pass.inputs[++axes] = differentiate(step, input, taps);
    }
    pass.defines[0] = (ht_named){"AXES", axes};
    return add_measure(step, pass);
}

static const ht_param log_params[] = {
    HT_SIGMA_PARAM(LEAST_SIGMA, "the standard deviation, in pixels"),
    HT_STACK_SIGMA_PARAMS,
    {0},
};

const ht_filter ht_log_filter = {
    .name = "log",
    .summary = "The Laplacian of a Gaussian, for blobs, as float32",
    .help = "It matches SciPy's `gaussian_laplace`, so bright blobs are negative. For a logarithm, "
            "use `expr`.",
    .params = log_params,
    .build = build_log,
};

static const ht_image *build_dog(ht_step *step)
{
    step->declare(step, HT_ANY_ORIENTATION);
    const ht_image *input = ht_straight(step, step->inputs[0]);
    static const char *const seconds[HT_AXIS_COUNT] = {"sigma2", "sigma2", "sigma2_z", "sigma2_t"};
    double narrow[HT_AXIS_COUNT], wide[HT_AXIS_COUNT];
    ht_lengths_of(step, "sigma", true, narrow);
    ht_lengths_of(step, "sigma2", true, wide);
    const bool has_second = step->arg(step, "sigma2")->given;
    const double ratio = narrow[0] > 0 ? (has_second ? wide[0] / narrow[0] : DOG_RATIO)
                         : step->arg(step, "sigma")->given ? 1
                                                           : DOG_RATIO;
    for (int axis = 0; axis < HT_AXIS_COUNT; axis++)
        if (!step->arg(step, seconds[axis])->given)
            wide[axis] = ratio * narrow[axis];
    ht_taps taps[HT_AXIS_COUNT];
    ht_pass pass = {.name = "dog"};
    ht_gaussian_taps_along(step, "sigma", narrow, HT_TRUNCATE, taps);
    pass.inputs[1] = differentiate(step, input, taps);
    ht_gaussian_taps_along(step, has_second ? "sigma2" : "sigma", wide, HT_TRUNCATE, taps);
    pass.inputs[2] = differentiate(step, input, taps);
    return add_measure(step, pass);
}

#define SECOND(key, measure, text)                                                                 \
    {                                                                                              \
        .name = (key), .optional = true, .max = 4096, .quantity = (measure), .help = (text)        \
    }

static const ht_param dog_params[] = {
    HT_SIGMA_PARAM(0, "the first standard deviation, in pixels"),
    HT_STACK_SIGMA_PARAMS,
    SECOND("sigma2", HT_LENGTH, "the second, in pixels; default: 1.6 sigma"),
    SECOND("sigma2_z", HT_LENGTH_Z,
           "the second along z, in planes; default: sigma_z * sigma2 / sigma"),
    SECOND("sigma2_t", HT_DURATION,
           "the second along t, in frames; default: sigma_t * sigma2 / sigma"),
    {0},
};

const ht_filter ht_dog_filter = {
    .name = "dog",
    .summary = "The difference of two Gaussians, a band-pass, as float32",
    .help = "The blur by `sigma2` is subtracted from the blur by `sigma`. An invalid sample counts "
            "as the centre.",
    .params = dog_params,
    .build = build_dog,
};

static double tap_at(const ht_taps *taps, int i)
{
    return abs(i) > taps->radius ? 0
           : i < 0 && taps->odd  ? -taps->weights[-i]
                                 : taps->weights[abs(i)];
}

/* One filter after another, cut to their common radius, where little is left of it. */
static ht_taps compose(ht_step *step, const ht_taps *first, const ht_taps *second)
{
    int radius = first->radius;
    double *weights = step->allocate(step, radius + 1, sizeof *weights), sides = 0;
    if (!weights)
        return (ht_taps){0};
    for (int i = 0; i <= radius; i++) {
        for (int k = -radius; k <= radius; k++)
            weights[i] += tap_at(first, k) * tap_at(second, i - k);
        sides += i ? 2 * weights[i] : 0;
    }
    /* A flat image must have no curvature, however bright it is. */
    if (first->odd && second->odd)
        weights[0] = -sides;
    return (ht_taps){radius, weights, first->odd != second->odd};
}

static const ht_image *build_ridges(ht_step *step)
{
    step->declare(step, HT_ANY_ORIENTATION);
    const ht_image *input = ht_straight(step, step->inputs[0]);
    double sigmas[HT_AXIS_COUNT];
    ht_lengths_of(step, "sigma", false, sigmas);
    ht_taps blur[2], slope[2], curve[2];
    for (int axis = HT_ALONG_X; axis <= HT_ALONG_Y; axis++) {
        double half = sigmas[axis] * M_SQRT1_2, truncate = RIDGE_TRUNCATE + 1 / half;
        ht_taps even = ht_gaussian_taps(step, "sigma", half, truncate, 0);
        ht_taps odd = ht_gaussian_taps(step, "sigma", half, truncate, 1);
        if (!even.weights || !odd.weights)
            return NULL;
        blur[axis] = compose(step, &even, &even);
        slope[axis] = compose(step, &even, &odd);
        curve[axis] = compose(step, &odd, &odd);
    }
    const double sign = step->arg(step, "polarity")->number != 0 ? 1 : -1;
    ht_pass pass = {.name = "ridges",
                    .constants = {{"gain_xx", sign * sigmas[0] * sigmas[0]},
                                  {"gain_yy", sign * sigmas[1] * sigmas[1]},
                                  {"gain_xy", sign * sigmas[0] * sigmas[1]}}};
    pass.inputs[1] = differentiate(step, input, (ht_taps[HT_AXIS_COUNT]){curve[0], blur[1]});
    pass.inputs[2] = differentiate(step, input, (ht_taps[HT_AXIS_COUNT]){blur[0], curve[1]});
    pass.inputs[3] = differentiate(step, input, (ht_taps[HT_AXIS_COUNT]){slope[0], slope[1]});
    return add_measure(step, pass);
}

static const ht_param ridges_params[] = {
    {.name = "sigma",
     .quantity = HT_LENGTH,
     .min = LEAST_SIGMA,
     .max = 4096,
     .help = "about half the width of a ridge, in pixels"},
    {.name = "polarity",
     .kind = HT_CHOICE,
     .preset = "bright",
     .choices = "bright, dark",
     .help = "of the ridges, against their background"},
    {0},
};

const ht_filter ht_ridges_filter = {
    .name = "ridges",
    .summary = "The strength of lines, such as vessels and fibres, as float32",
    .help = "The result is Sato's measure at one scale: `sigma^2` times the curvature across the "
            "ridge, or 0 where that has the other sign. Away from the image's edge, it matches "
            "scikit-image's `sato`.",
    .params = ridges_params,
    .build = build_ridges,
};
