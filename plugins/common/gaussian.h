/* The Gaussian, for every filter that is built on it. */
#ifndef HT_PLUGINS_GAUSSIAN_H
#define HT_PLUGINS_GAUSSIAN_H

#include <halotile/plugin.h>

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

/* Correlates along x, y and z. An axis with no weights is left alone. `policy` is HT_AVERAGE or
 * HT_DIFFERENCE, and `flags` are for the last pass. */
ht_image *ht_separable(ht_step *step, const ht_image *input, const ht_taps taps[3],
                       ht_policy policy, unsigned flags);

/* Blames the parameters `sigma` and `sigma_z` for too large a radius. */
ht_image *ht_gaussian(ht_step *step, const ht_image *input, double sigma, double sigma_z,
                      double truncate);

#endif
