/* Preparing a plane for measurements that cannot leave samples out. */
#ifndef HT_PLUGINS_HOLES_H
#define HT_PLUGINS_HOLES_H

#include <stdbool.h>
#include <stdint.h>

/* Scales a plane of size[0] x size[1] samples, whose rows are `row` apart, to a mean of 0 and a
 * range of 1. Samples that are not finite are filled in smoothly from those around them, and so are
 * hot pixels. `scratch` has a byte for each pixel. Returns false if no two samples differ. */
bool ht_level_plane(float *plane, const int64_t size[2], int64_t row, uint8_t *scratch);

#endif
