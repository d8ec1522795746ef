/* Colour ramps: the named ones, and those that users write. */
#ifndef HT_PLUGINS_RAMP_H
#define HT_PLUGINS_RAMP_H

#include <halotile/plugin.h>

#define HT_RAMP_NAMES                                                                              \
    "viridis, magma, inferno, plasma, cividis, turbo, gray, terrain, vegetation, diverging"
#define HT_MAX_STOPS 256

typedef struct ht_stop {
    double value;
    double colour[4]; /* red, green, blue and alpha, from 0 to 255 */
} ht_stop;

typedef struct ht_ramp {
    int count;
    bool relative;    /* values are fractions of a range, from 0 to 1 */
    bool even;        /* no stop has a value of its own */
    bool translucent; /* some stop has alpha */
    ht_stop stops[HT_MAX_STOPS];
} ht_ramp;

/* From the step's `name` or `stops`, in the order written. NULL after a refusal. */
ht_ramp *ht_ramp_read(ht_step *step);

#endif
