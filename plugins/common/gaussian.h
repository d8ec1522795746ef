/* The Gaussian, for every filter that is built on it. */
#ifndef HT_PLUGINS_GAUSSIAN_H
#define HT_PLUGINS_GAUSSIAN_H

#include "window.h"

#define HT_MAX_SEPARABLE_RADIUS 4096

/* One axis of a separable filter: `weights` runs from the centre outwards. The other side has the
 * same weights or, if `odd`, their negatives. */
typedef struct ht_taps {
    int radius;
    const double *weights;
    bool odd;
} ht_taps;

/* SciPy's weights for a Gaussian or its first or second derivative, as correlate applies them.
 * After a refusal, which blames `param`, `weights` is NULL. */
ht_taps ht_gaussian_taps(ht_step *step, const char *param, double sigma, double truncate,
                         int order);

/* The same along each axis, for the parameter `name` and its forms for z and t. An axis whose sigma
 * is 0 gets no weights, unless all are 0. */
void ht_gaussian_taps_along(ht_step *step, const char *name, const double sigmas[HT_AXIS_COUNT],
                            double truncate, ht_taps taps[HT_AXIS_COUNT]);

/* Correlates along x, y, z and t. An axis with no weights is left alone. `policy` is HT_AVERAGE or
 * HT_DIFFERENCE, and `flags` are for the last pass. */
ht_image *ht_separable(ht_step *step, const ht_image *input, const ht_taps taps[HT_AXIS_COUNT],
                       ht_policy policy, unsigned flags);

/* Blames the parameter `sigma`, or its form for z or t, for too large a radius. */
ht_image *ht_gaussian(ht_step *step, const ht_image *input, const double sigmas[HT_AXIS_COUNT],
                      double truncate);

#define HT_SIGMA_PARAM(least, text)                                                                \
    {                                                                                              \
        .name = "sigma", .min = (least), .max = 4096, .quantity = HT_LENGTH, .help = (text)        \
    }
#define HT_STACK_SIGMA_PARAMS                                                                      \
    {.name = "sigma_z",                                                                            \
     .preset = "0",                                                                                \
     .max = 4096,                                                                                  \
     .quantity = HT_LENGTH_Z,                                                                      \
     .help = "the same along z, in planes"},                                                       \
    {                                                                                              \
        .name = "sigma_t", .preset = "0", .max = 4096, .quantity = HT_DURATION,                    \
        .help = "the same along t, in frames"                                                      \
    }

#endif
