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

static const ht_image *differentiate(ht_step *step, const ht_image *input, ht_taps across,
                                     ht_taps down, ht_taps through)
{
    return ht_separable(step, input, (ht_taps[]){across, down, through}, HT_DIFFERENCE, 0);
}

/* With a sigma of 0 there are none, and the axis is left alone. */
static ht_taps taps_of(ht_step *step, const char *param, double sigma, int order)
{
    return sigma > 0 ? ht_gaussian_taps(step, param, sigma, HT_TRUNCATE, order) : (ht_taps){0};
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
    double sigma = step->arg(step, "sigma")->number, sigma_z = step->arg(step, "sigma_z")->number;
    if (sigma_z > 0 && sigma_z < LEAST_SIGMA)
        return step->refuse(step, "sigma_z",
                            "sigma_z is too small; use 0, or a tenth of a plane or more");
    ht_taps blur = taps_of(step, "sigma", sigma, 0), curve = taps_of(step, "sigma", sigma, 2);
    ht_taps blur_z = taps_of(step, "sigma_z", sigma_z, 0);
    ht_pass pass = {.name = "log", .defines = {{"AXES", sigma_z > 0 ? 3 : 2}}};
    pass.inputs[1] = differentiate(step, input, curve, blur, blur_z);
    pass.inputs[2] = differentiate(step, input, blur, curve, blur_z);
    if (sigma_z > 0)
        pass.inputs[3] =
            differentiate(step, input, blur, blur, taps_of(step, "sigma_z", sigma_z, 2));
    return add_measure(step, pass);
}

static const ht_param log_params[] = {
    {.name = "sigma", .min = LEAST_SIGMA, .max = 4096, .help = "the standard deviation, in pixels"},
    {.name = "sigma_z", .preset = "0", .max = 4096, .help = "the same along z, in planes"},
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
    const ht_arg *second = step->arg(step, "sigma2"), *second_z = step->arg(step, "sigma2_z");
    double sigma = step->arg(step, "sigma")->number, sigma_z = step->arg(step, "sigma_z")->number;
    double sigma2 = second->given ? second->number : DOG_RATIO * sigma;
    double sigma2_z = second_z->given ? second_z->number
                      : sigma > 0     ? sigma_z * sigma2 / sigma
                                      : sigma_z;
    ht_taps narrow = ht_gaussian_taps(step, "sigma", sigma, HT_TRUNCATE, 0);
    ht_taps wide =
        ht_gaussian_taps(step, second->given ? "sigma2" : "sigma", sigma2, HT_TRUNCATE, 0);
    ht_pass pass = {.name = "dog"};
    pass.inputs[1] =
        differentiate(step, input, narrow, narrow, taps_of(step, "sigma_z", sigma_z, 0));
    pass.inputs[2] =
        differentiate(step, input, wide, wide,
                      taps_of(step, second_z->given ? "sigma2_z" : "sigma_z", sigma2_z, 0));
    return add_measure(step, pass);
}

static const ht_param dog_params[] = {
    {.name = "sigma", .max = 4096, .help = "the first standard deviation, in pixels"},
    {.name = "sigma2",
     .optional = true,
     .max = 4096,
     .help = "the second, in pixels; default: 1.6 sigma"},
    {.name = "sigma_z", .preset = "0", .max = 4096, .help = "the first along z, in planes"},
    {.name = "sigma2_z",
     .optional = true,
     .max = 4096,
     .help = "the second along z, in planes; default: sigma_z * sigma2 / sigma"},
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
    double sigma = step->arg(step, "sigma")->number, half = sigma * M_SQRT1_2;
    double truncate = RIDGE_TRUNCATE + 1 / half;
    ht_taps even = ht_gaussian_taps(step, "sigma", half, truncate, 0);
    ht_taps odd = ht_gaussian_taps(step, "sigma", half, truncate, 1);
    if (!even.weights || !odd.weights)
        return NULL;
    ht_taps blur = compose(step, &even, &even), slope = compose(step, &even, &odd);
    ht_taps curve = compose(step, &odd, &odd), none = {0};
    bool dark = step->arg(step, "polarity")->number != 0;
    ht_pass pass = {.name = "ridges", .constants = {{"gain", (dark ? 1 : -1) * sigma * sigma}}};
    pass.inputs[1] = differentiate(step, input, curve, blur, none);
    pass.inputs[2] = differentiate(step, input, blur, curve, none);
    pass.inputs[3] = differentiate(step, input, slope, slope, none);
    return add_measure(step, pass);
}

static const ht_param ridges_params[] = {
    {.name = "sigma",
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
