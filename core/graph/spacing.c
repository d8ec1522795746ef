/* A map's pixel size comes from its georeferencing, a microscope's from its voxel, and a scan's
 * from its resolution. */
#include "graph/spacing.h"

#include <math.h>

#include "formats/crs.h"
#include "text/value.h"

#define DEGREE (M_PI / 180)
#define EARTH_RADIUS 6378137.0
#define EARTH_ECCENTRICITY_SQUARED 0.00669438
/* A grid in degrees has one pixel size only if no pixel is further than this from the middle one.
 */
#define MOST_VARIATION 0.1
/* Programs fill in 72 or 96 dpi when they know nothing, and no scanner is that coarse. */
#define COARSEST_SCAN (0.0254 / 99)
/* Files round their calibrations, so a result this close to a whole number is that number. */
#define ROUNDING 1e-6

/* Of a grid in degrees, at a fraction of the way across and down the image. */
static double step_on_globe(const ht_image *image, ht_axis axis, double across, double down)
{
    const double *ground = image->ground;
    double latitude = (ground[3] + ground[4] * across * (double)image->width +
                       ground[5] * down * (double)image->height) *
                      image->unit_degrees * DEGREE;
    double radius = image->unit_metres / (image->unit_degrees * DEGREE);
    double flat = fabs(radius / EARTH_RADIUS - 1) < 1e-3 ? EARTH_ECCENTRICITY_SQUARED : 0;
    double rest = 1 - flat * sin(latitude) * sin(latitude);
    return image->unit_metres / sqrt(rest) *
           hypot(ground[1 + axis] * cos(latitude), ground[4 + axis] * (1 - flat) / rest);
}

static double geographic_step(const ht_image *image, const char *name, ht_axis axis, GError **error)
{
    double middle = step_on_globe(image, axis, 0.5, 0.5), least = middle, most = middle;
    for (int corner = 0; corner < 4; corner++) {
        double step = step_on_globe(image, axis, corner & 1, corner >> 1);
        least = fmin(least, step);
        most = fmax(most, step);
    }
    if (fmax(most - middle, middle - least) <= MOST_VARIATION * middle)
        return middle;
    ht_fail(error, HT_REFUSED,
            "%s is in degrees, and its pixels are from %.0f to %.0f m wide, so no one number of "
            "them is that length; crop it, set `crs` in [source] to a projection, or give pixels",
            name, least, most);
    return 0;
}

static double step_in_plane(const ht_node *node, ht_axis axis, double typed_unit)
{
    const ht_image *image = &node->image;
    double unit = ht_crs_unit_metres(image), printed = node->print_metres[axis];
    if (unit > 0)
        return unit * hypot(image->ground[1 + axis], image->ground[4 + axis]);
    if (image->voxel[axis] || image->georeferenced || image->control_points)
        return image->voxel[axis];
    /* A micrograph or a terrain model may claim 300 dpi too, but is not measured in mm or inches.
     */
    double enlarged = hypot(node->lineage.map[1 + axis], node->lineage.map[4 + axis]);
    bool is_scan = printed < COARSEST_SCAN * enlarged && image->depth * image->frames == 1;
    return is_scan && typed_unit > 0.0009 && typed_unit < 0.03 ? printed : 0;
}

double ht_spacing(const ht_node *node, const char *name, ht_axis axis, double typed_unit,
                  GError **error)
{
    const ht_image *image = &node->image;
    if (axis <= HT_Y && image->georeferenced && image->unit_degrees)
        return geographic_step(image, name, axis, error);
    double step = axis == HT_T   ? image->frame_seconds
                  : axis == HT_Z ? image->voxel[HT_Z]
                                 : step_in_plane(node, axis, typed_unit);
    if (isnormal(step))
        return step;
    ht_fail(
        error, HT_REFUSED, "%s does not state %s", name,
        axis == HT_T   ? "the time between its frames; set it in [source], as frame_interval = 50ms"
        : axis == HT_Z ? "its step along z; set it in [source], as pixel_size = 0.1, 0.1, 0.5 um"
                       : "its pixel size; set it in [source], as pixel_size = 0.1um");
    return 0;
}

/* Divides by the steps along as many axes as the argument has dimensions, from `first` on. */
static bool in_pixels(const ht_node *node, const char *name, const ht_param *param,
                      const ht_arg *arg, int first, double *number, GError **error)
{
    for (int axis = first; axis < first + arg->dimensions && *number != 0; axis++) {
        double step = ht_spacing(node, name, axis, arg->unit, error);
        if (!step)
            return false;
        *number /= step;
    }
    if (fabs(*number - rint(*number)) <= ROUNDING * *number)
        *number = rint(*number);
    if (param->kind == HT_INTEGER && param->quantity != HT_SIZE)
        *number = floor(*number * (1 + ROUNDING) + 0.5);
    /* An area of less than a pixel is as good a limit as one of a whole pixel. */
    double checked = param->quantity == HT_SIZE && *number > 0 ? fmax(*number, 1) : *number;
    return ht_value_check_range(param, checked, error) ||
           ht_fail_within(error, "that is %.6g %s", *number,
                          first == HT_T   ? "frames"
                          : first == HT_Z ? "planes"
                                          : "pixels");
}

bool ht_spacing_convert(const ht_node *node, const char *name, const ht_param *param, ht_arg *arg,
                        GError **error)
{
    static const int first_axes[] = {
        [HT_LENGTH_Y] = HT_Y, [HT_LENGTH_Z] = HT_Z, [HT_DURATION] = HT_T, [HT_SIZE] = HT_X};
    return in_pixels(node, name, param, arg, first_axes[param->quantity], &arg->number, error) &&
           (param->quantity != HT_LENGTH ||
            in_pixels(node, name, param, arg, HT_Y, &arg->number_y, error));
}
