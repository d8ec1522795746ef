/* Fitting a decay to a series of values. */
#ifndef HT_PLUGINS_DECAY_H
#define HT_PLUGINS_DECAY_H

#include <stdint.h>

#define HT_LEAST_DECAY_POINTS 4

/* Replaces values[t] by a * exp(-b * t) + c, fitted by least squares to those that are not NaN, and
 * returns b. With too few of those, it changes nothing and returns NaN. */
double ht_fit_decay(double *values, int64_t count);

#endif
