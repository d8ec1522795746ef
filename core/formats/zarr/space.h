/* Where an image's samples lie in space and time, as NGFF states it, and the units of that. */
#ifndef HT_FORMATS_ZARR_SPACE_H
#define HT_FORMATS_ZARR_SPACE_H

#include "formats/format.h"

/* The names that NGFF gives to the axes, in the order of ht_axis. */
#define HT_ZARR_AXIS_NAMES "xyztc"

typedef struct ht_zarr_axis {
    bool present;     /* the array has this dimension, even if its size is 1 */
    const char *unit; /* NULL if the file names none */
    /* The centre of sample i lies at start + i * step. */
    double step, start;
} ht_zarr_axis;

/* The metadata of an input, which an output in this format carries on. It is that of the level that
 * was read. */
typedef struct ht_zarr_metadata {
    struct ht_metadata base;
    ht_zarr_axis axes[HT_AXES];
    const json_t *channels; /* NULL, or how a viewer shows each band: "channels" of "omero" */
} ht_zarr_metadata;

/* The size of a unit along this axis in metres, or in seconds. It is 0 if the unit is NULL, unknown
 * or of the wrong kind. */
double ht_zarr_unit_size(const char *unit, ht_axis axis);

#endif
