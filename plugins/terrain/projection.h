/* The interface of the module that knows map projections.
 *
 * PROJ and the forty libraries behind it take longer to load than a small job takes to run. So
 * they are linked to a module of their own, which is opened only when a step needs it. */
#ifndef HT_PLUGINS_PROJECTION_H
#define HT_PLUGINS_PROJECTION_H

#include <halotile/plugin.h>

typedef struct ht_projection {
    enum {
        HT_PROJECTION_NONE,    /* the keys define none, so the grid is taken to be flat */
        HT_PROJECTION_UNKNOWN, /* they name one that PROJ does not have */
        HT_PROJECTION_KNOWN
    } state;
    bool polar;           /* it is azimuthal about a pole, so north may lie any way on the grid */
    double unit_metres;   /* the length of the grid's unit, or 0 if it is unknown */
    double height_metres; /* the same for heights, if the system is a compound one */
} ht_projection;

/* Describes the system's projection. If that is known, it also turns `count` points from the
 * grid's X and Y into geocentric X, Y and Z in metres, or NaN where they are off the globe.
 * Any thread may call it. */
typedef ht_projection ht_locate_function(const ht_system *system, int64_t count,
                                         double (*points)[3]);

extern __attribute__((visibility("default"))) ht_locate_function ht_locate;

#endif
