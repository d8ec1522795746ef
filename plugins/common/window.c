#include "window.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* How to give a step the planes that it wants, or do without. */
static const char *remedy(const ht_image *image, int axis)
{
    if (axis == HT_ALONG_Z && image->frames > 1)
        return "it is a time series, so use a key for t, such as sigma_t or radius_t, or read its "
               "frames as slices with axes = z in [source]";
    if (image->depth > 1)
        return "it is a stack along z, so use a key for z, such as sigma_z or radius_z, or read "
               "its "
               "slices as frames with axes = t in [source]";
    if (axis == HT_ALONG_T)
        return "if its pages are frames, set axes = t in [source]";
    if (image->loose_page)
        return "to take its pages as a stack, set axes = z in [source]";
    if (image->bands > 1 && image->colour == HT_GRAY)
        return "filter it within the plane, or if pages that pass for channels are slices, set "
               "axes = z and channels = 1 in [source]";
    return "filter it within the plane, or if it is a page of a stack, set axes = z in [source]";
}

bool ht_require_planes(ht_step *step, const char *param, int axis)
{
    const ht_image *image = step->inputs[0];
    int64_t planes = step->arg(step, param)->planes;
    if (ht_size_along(image, axis) > 1)
        return true;
    if (planes > 1)
        step->refuse(step, param, "%s has %d planes, but %s has only one plane along z; %s", param,
                     (int)planes, step->input_names[0], remedy(image, axis));
    else
        step->refuse(step, param, "%s reaches along %c, but %s has only one plane along %c; %s",
                     param, "xyzt"[axis], step -> input_names[0], "xyzt"[axis],
                     remedy(image, axis));
    return false;
}

bool ht_require_frames(ht_step *step)
{
    const ht_image *image = step->inputs[0];
    return image->frames > 1 ||
           step->refuse(step, NULL,
                        "it needs a time series, but %s has only one plane along t; if its %s are "
                        "frames, set axes = t in [source]",
                        step->input_names[0], image->depth > 1 ? "slices" : "pages");
}

void ht_lengths_of(ht_step *step, const char *name, bool stacked, double lengths[HT_AXIS_COUNT])
{
    lengths[HT_ALONG_X] = step->arg(step, name)->number;
    lengths[HT_ALONG_Y] = step->arg(step, name)->number_y;
    for (int axis = HT_ALONG_Z; axis <= HT_ALONG_T; axis++) {
        char key[32];
        snprintf(key, sizeof key, "%s_%c", name, "xyzt"[axis]);
        double length = stacked ? step->arg(step, key)->number : 0;
        lengths[axis] = length > 0 && ht_require_planes(step, key, axis) ? length : 0;
    }
}

ht_window ht_box_of(ht_step *step, const char *name, bool stacked)
{
    double radii[HT_AXIS_COUNT];
    ht_lengths_of(step, name, stacked, radii);
    return (ht_window){.radii = {(int)radii[0], (int)radii[1], (int)radii[2], (int)radii[3]}};
}

ht_window ht_window_of(ht_step *step)
{
    ht_window window = ht_box_of(step, "radius", true);
    window.disk = step->arg(step, "shape")->number != 0 && window.radii[HT_ALONG_X] &&
                  window.radii[HT_ALONG_Y];
    return window;
}

int ht_window_reach(ht_window window, int axis, int offset)
{
    const int64_t along = window.radii[axis], across = window.radii[!axis];
    if (abs(offset) > across)
        return -1;
    if (!window.disk || !across)
        return (int)along;
    const int64_t square =
        along * along * (across * across - (int64_t)offset * offset) / (across * across);
    return (int)sqrt((double)square);
}

int64_t ht_window_planes(ht_window window)
{
    return (2 * (int64_t)window.radii[HT_ALONG_Z] + 1) * (2 * window.radii[HT_ALONG_T] + 1);
}

int64_t ht_window_samples(ht_window window)
{
    int64_t area = 0;
    for (int row = -window.radii[HT_ALONG_Y]; row <= window.radii[HT_ALONG_Y]; row++)
        area += 2 * ht_window_reach(window, HT_ALONG_X, row) + 1;
    return area * ht_window_planes(window);
}
