#include "window.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* How to give a step the planes that it wants, or do without. */
static const char *remedy(const ht_image *image, const char *param)
{
    if (image->frames > 1)
        return strncmp(param, "radius", strlen("radius")) == 0
                   ? "it is a time series, and there is no radius_t yet, so to filter through time "
                     "read its frames as slices, with axes = z in [source]"
                   : "it is a time series, and there is no sigma_t yet, so to filter through time "
                     "read its frames as slices, with axes = z in [source]";
    if (image->loose_page)
        return "to take its pages as a stack, set axes = z in [source]";
    if (image->bands > 1 && image->colour == HT_GRAY)
        return "filter it within the plane, or if pages that pass for channels are slices, set "
               "axes = z and channels = 1 in [source]";
    return "filter it within the plane, or if it is a page of a stack, set axes = z in [source]";
}

bool ht_require_depth(ht_step *step, const char *param)
{
    const ht_image *image = step->inputs[0];
    int64_t planes = step->arg(step, param)->planes;
    if (image->depth > 1)
        return true;
    if (planes > 1)
        step->refuse(step, param, "%s has %d planes, but %s has only one plane along z; %s", param,
                     (int)planes, step->input_names[0], remedy(image, param));
    else
        step->refuse(step, param, "%s reaches along z, but %s has only one plane along z; %s",
                     param, step->input_names[0], remedy(image, param));
    return false;
}

int ht_radius_z(ht_step *step)
{
    int radius = (int)step->arg(step, "radius_z")->number;
    return radius > 0 && ht_require_depth(step, "radius_z") ? radius : 0;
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
