#include "window.h"

#include <math.h>
#include <stdlib.h>

void ht_warn_of_one_plane(ht_step *step)
{
    if (step->inputs[0]->depth == 1)
        step->warn(step,
                   "%s has only one plane along z; to take plain pages as a stack, set axes = z in "
                   "[source]",
                   step->input_names[0]);
}

int ht_radius_z(ht_step *step)
{
    int radius = (int)step->arg(step, "radius_z")->number;
    if (radius > 0)
        ht_warn_of_one_plane(step);
    return radius;
}

ht_window ht_window_of(ht_step *step)
{
    return (ht_window){.radius = (int)step->arg(step, "radius")->number,
                       .radius_z = ht_radius_z(step),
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
