/* Affine maps of the plane, in the form of ht_pass.map: six numbers that take the point (x, y) to
 * (map[0] + map[1] * x + map[2] * y, map[3] + map[4] * x + map[5] * y). */
#ifndef HT_BASE_MAP_H
#define HT_BASE_MAP_H

#include "base/region.h"

/* Makes `outer` the map that applies `inner` first, and then the old `outer`. */
void ht_map_compose(double outer[6], const double inner[6]);

/* Finds the least and the greatest value that one row of a map takes in `region`. The row is a
 * constant, and a factor for each of the first `axes`. */
void ht_map_row_span(const double *row, int axes, const ht_region *region, double span[2]);

/* The same for the x or the y of a map of the plane. */
static inline void ht_map_span(const double map[6], const ht_region *region, ht_axis axis,
                               double span[2])
{
    ht_map_row_span(&map[3 * axis], 2, region, span);
}

/* Whether the pixels of `image` are pixels of `grid`, carried on past its edges: no corner of it is
 * off by more than a twentieth of a pixel. If so, `offset` gets the column and the row of `grid` at
 * which it starts. Both must be georeferenced. */
bool ht_grid_offset(const ht_image *grid, const ht_image *image, int64_t offset[2]);

/* Changes *width and *height from the size of an input's pixel to the size of a pixel after
 * resampling by `map`. */
void ht_map_respace(const double map[6], double *width, double *height);

#endif
