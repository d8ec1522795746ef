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

void ht_map_span(const double map[6], const ht_region *region, ht_axis axis, double span[2])
{
    const double *row = &map[3 * axis];
    span[0] = span[1] = row[0];
    for (int along = HT_X; along <= HT_Y; along++) {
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
