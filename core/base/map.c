/* A map is two rows of three numbers, one row for each coordinate of the result. The order of the
 * additions decides the last bits of an output's georeferencing, so keep it as it is. */
#include "base/map.h"

#include <glib.h>
#include <math.h>

void ht_map_compose(double outer[6], const double inner[6])
{
    for (double *row = outer; row < outer + 6; row += 3) {
        double along_x = row[1], along_y = row[2];
        row[0] += along_x * inner[0] + along_y * inner[3];
        row[1] = along_x * inner[1] + along_y * inner[4];
        row[2] = along_x * inner[2] + along_y * inner[5];
    }
}

void ht_map_row_span(const double *row, int axes, const ht_region *region, double span[2])
{
    span[0] = span[1] = row[0];
    for (int along = HT_X; along < axes; along++) {
        double a = row[1 + along] * (double)region->start[along];
        double b = row[1 + along] * (double)region->end[along];
        span[0] += MIN(a, b);
        span[1] += MAX(a, b);
    }
}

void ht_map_respace(const double map[6], double *width, double *height)
{
    double old_width = *width;
    *width = hypot(map[1] * old_width, map[4] * *height);
    *height = hypot(map[2] * old_width, map[5] * *height);
}

bool ht_grid_offset(const ht_image *grid, const ht_image *image, int64_t offset[2])
{
    const double tolerance = 0.05, *p = grid->ground, *q = image->ground;
    double area = p[1] * p[5] - p[2] * p[4], east = q[0] - p[0], north = q[3] - p[3];
    double left = rint((p[5] * east - p[2] * north) / area);
    double top = rint((p[1] * north - p[4] * east) / area);
    if (!(fabs(left) < 0x1p52 && fabs(top) < 0x1p52))
        left = top = 0;
    offset[HT_X] = (int64_t)left;
    offset[HT_Y] = (int64_t)top;
    double pixel = fmin(hypot(p[1], p[4]), hypot(p[2], p[5]));
    for (int corner = 0; corner < 4; corner++) {
        double x = corner & 1 ? (double)image->width : 0,
               y = corner & 2 ? (double)image->height : 0;
        if (hypot(east + x * q[1] + y * q[2] - (left + x) * p[1] - (top + y) * p[2],
                  north + x * q[4] + y * q[5] - (left + x) * p[4] - (top + y) * p[5]) >
            tolerance * pixel)
            return false;
    }
    return true;
}
