#include "window.h"

#include <math.h>
#include <stdlib.h>

ht_window ht_window_of(ht_step *step)
{
    return (ht_window){.radius = (int)step->arg(step, "radius")->number,
                       .radius_z = (int)step->arg(step, "radius_z")->number,
                       .disk = step->arg(step, "shape")->number != 0};
}

int ht_window_reach(ht_window window, int offset)
{
    if (abs(offset) > window.radius)
        return -1;
    return window.disk ? (int)sqrt(window.radius * window.radius - offset * offset) : window.radius;
}

int64_t ht_window_samples(ht_window window)
{
    int64_t area = 0;
    for (int row = -window.radius; row <= window.radius; row++)
        area += 2 * ht_window_reach(window, row) + 1;
    return area * (2 * window.radius_z + 1);
}
