/* Which passes see their input repeat beyond its edge, and with what period. */
#ifndef HT_GRAPH_WRAP_H
#define HT_GRAPH_WRAP_H

#include "base/region.h"

/* A set of axes has the bit 1 << axis for each. */
enum { HT_ALL_AXES = 1 << HT_X | 1 << HT_Y | 1 << HT_Z | 1 << HT_T };

/* After how many samples the image repeats, if it wraps along the axis. That is its size, but less
 * for a grid that goes more than once round the globe, as by repeating its first column. */
int64_t ht_period(const ht_image *image, ht_axis axis);

/* The axes along which a step wraps the image. `chosen` is its `border`, or 0 if it has none. */
unsigned ht_step_wraps(const ht_image *image, ht_border chosen);

/* The same for one of its passes, whose defaults are filled in. */
unsigned ht_pass_wraps(const ht_pass *pass, ht_border chosen);

#endif
