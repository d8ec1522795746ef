/* Turns lengths and places on the ground into pixels, for `bounds` and `resolution`. */
#include <math.h>

#include "../common/window.h"
#include "geometry.h"

/* In pixels. An edge this close to a line of the grid is meant to lie on it: a longitude typed with
 * six decimals is off by a five-hundredth of a pixel of one arc second. */
#define ON_THE_LINE 0.01

typedef struct box {
    double low[2], high[2];
} box;

static bool check_georeferenced(ht_step *step, const char *key, const char *instead)
{
    const ht_image *image = step->inputs[0];
    const double *g = image->ground;
    if (image->georeferenced && isnormal(g[1] * g[5] - g[2] * g[4]))
        return true;
    if (image->control_points)
        return step->refuse(step, key,
                            "%s needs a regular grid, and %s has only control points; set `crs` in "
                            "[source] to warp it",
                            key, step->input_names[0]);
    return step->refuse(step, key, "%s is in ground units, and %s has no georeferencing; use %s",
                        key, step->input_names[0], instead);
}

/* The least box around the image of `from` under an affine map. */
static box map_box(const double map[6], box from)
{
    box to;
    for (size_t axis = 0; axis < 2; axis++) {
        to.low[axis] = to.high[axis] = map[3 * axis];
        for (size_t along = 0; along < 2; along++) {
            double factor = map[3 * axis + 1 + along];
            to.low[axis] += fmin(factor * from.low[along], factor * from.high[along]);
            to.high[axis] += fmax(factor * from.low[along], factor * from.high[along]);
        }
    }
    return to;
}

static box extent_of(const ht_image *image)
{
    return map_box(image->ground, (box){.high = {(double)image->width, (double)image->height}});
}

static bool overlap(box a, box b)
{
    return a.low[0] < b.high[0] && b.low[0] < a.high[0] && a.low[1] < b.high[1] &&
           b.low[1] < a.high[1];
}

/* ---- bounds ---- */

static bool read_bounds(ht_step *step, box *bounds)
{
    const ht_arg *arg = step->arg(step, "bounds");
    if (arg->count != 4)
        return step->refuse(step, "bounds", "bounds needs four numbers: XMIN YMIN XMAX YMAX");
    const double *n = arg->numbers;
    *bounds = (box){{n[0], n[1]}, {n[2], n[3]}};
    if (n[0] < n[2] && n[1] < n[3])
        return true;
    bool crosses = n[0] > n[2] && n[1] < n[3] && step->periods[0] && step->inputs[0]->unit_degrees;
    return step->refuse(step, "bounds", "bounds are XMIN YMIN XMAX YMAX, and %s%s",
                        n[0] < n[2] ? "YMIN is not below YMAX" : "XMIN is not below XMAX",
                        crosses ? "; to cross the date line, count on, as in 170 0 190 10"
                        : n[0] < n[2] && n[1] > n[3]
                            ? "; gdal_translate's -projwin has them the other way round"
                            : "");
}

/* The whole pixels that the bounds touch, on the image's grid carried on past its edges. */
static box pixels_touched(const ht_image *image, box bounds)
{
    const double *g = image->ground, area = g[1] * g[5] - g[2] * g[4];
    const box relative = {{bounds.low[0] - g[0], bounds.low[1] - g[3]},
                          {bounds.high[0] - g[0], bounds.high[1] - g[3]}};
    box pixels =
        map_box((double[]){0, g[5] / area, -g[2] / area, 0, -g[4] / area, g[1] / area}, relative);
    for (int axis = 0; axis < 2; axis++) {
        pixels.low[axis] = floor(pixels.low[axis] + ON_THE_LINE);
        pixels.high[axis] = fmax(ceil(pixels.high[axis] - ON_THE_LINE), pixels.low[axis] + 1);
    }
    return pixels;
}

/* Whether the columns are at most one turn of a grid that goes round the globe, and start within a
 * turn of it. So -10 to 10 degrees can be cut from a grid that runs from 0 to 360. */
static bool goes_round(const ht_step *step, box pixels)
{
    const ht_image *image = step->inputs[0];
    double turn = (double)step->periods[0];
    return turn > 0 && turn == rint(image->ground_turn / fabs(image->ground[1])) &&
           pixels.high[0] - pixels.low[0] <= turn && pixels.low[0] >= -turn &&
           pixels.low[0] < 2 * turn;
}

static bool refuse_as_outside(ht_step *step, box bounds)
{
    const ht_image *image = step->inputs[0];
    const box extent = extent_of(image);
    const box swapped = {{bounds.low[1], bounds.low[0]}, {bounds.high[1], bounds.high[0]}};
    return step->refuse(
        step, "bounds", "the bounds lie outside %s, which covers %.10g %.10g %.10g %.10g; %s",
        step->input_names[0], extent.low[0], extent.low[1], extent.high[0], extent.high[1],
        overlap(swapped, extent) ? "give the easting or longitude first"
                                 : "give them in its own coordinate system");
}

bool ht_grid_of_bounds(ht_step *step, ht_resampling *grid)
{
    const ht_image *image = step->inputs[0];
    box bounds = {0};
    if (!read_bounds(step, &bounds) ||
        !check_georeferenced(step, "bounds", "x, y, width and height"))
        return false;
    box pixels = pixels_touched(image, bounds);
    box allowed = {.high = {(double)image->width, (double)image->height}};
    if (goes_round(step, pixels)) {
        allowed.low[0] = pixels.low[0];
        allowed.high[0] = pixels.high[0];
    }
    /* On a rotated grid, either test alone would pass some bounds that miss the image. */
    if (!overlap(pixels, allowed) || !overlap(bounds, map_box(image->ground, allowed)))
        return refuse_as_outside(step, bounds);
    bool clipped = false;
    for (int axis = 0; axis < 2; axis++) {
        clipped |= pixels.low[axis] < allowed.low[axis] || pixels.high[axis] > allowed.high[axis];
        pixels.low[axis] = fmax(pixels.low[axis], allowed.low[axis]);
        pixels.high[axis] = fmin(pixels.high[axis], allowed.high[axis]);
    }
    if (clipped)
        step->warn(step, "the bounds reach past the edge of %s, so the result covers less",
                   step->input_names[0]);
    *grid = (ht_resampling){(int64_t)(pixels.high[0] - pixels.low[0]),
                            (int64_t)(pixels.high[1] - pixels.low[1]),
                            {pixels.low[0], 1, 0, pixels.low[1], 0, 1}};
    return true;
}

/* ---- resolution ---- */

static bool sample_axis(ht_step *step, int64_t from, double old_side, double side,
                        ht_sampling *axis)
{
    /* The slack rounds a half up even if the division has left it a hair short. */
    double ratio = side / old_side, to = floor((double)from / ratio + 0.5 + 1e-9);
    if (!(to >= 1 && to <= INT32_MAX))
        return step->refuse(step, "resolution",
                            "a pixel of %g would make a side of %.0f pixels, since those of %s "
                            "are %g%s; give it in the unit of the image's coordinate system",
                            side, to, step->input_names[0], old_side,
                            step->inputs[0]->unit_degrees == 1 ? " degrees" : "");
    *axis = ht_whole_sampling(from, (int64_t)to);
    /* 0.3 / 0.1 is not quite 3, and whole ratios have faster kernels. */
    if (fabs(ratio - axis->ratio) > 0x1p-51 * ratio)
        axis->ratio = ratio;
    return true;
}

static bool sample_by_lengths(ht_step *step, const ht_arg *lengths, ht_sampling axes[3])
{
    for (int axis = 0; axis < 2 + (lengths->count > 2); axis++) {
        double wanted = lengths->numbers[lengths->count > 1 ? axis : 0];
        if (lengths->count > 3 || wanted <= 0)
            return step->refuse(step, "resolution",
                                "give one length above 0, or those along x and y, or x, y and z");
        if (axis == HT_ALONG_Z && !ht_require_planes(step, "resolution", axis))
            return false;
        double own = step->spacing(step, axis, "resolution");
        /* Files round their calibrations. */
        own = fabs(own / wanted - 1) < 1e-6 ? wanted : own;
        if (!own ||
            !sample_axis(step, ht_size_along(step->inputs[0], axis), own, wanted, &axes[axis]))
            return false;
    }
    return true;
}

bool ht_sampling_of_resolution(ht_step *step, ht_sampling axes[3])
{
    const ht_image *image = step->inputs[0];
    const ht_arg *arg = step->arg(step, "resolution");
    if (arg->dimensions)
        return sample_by_lengths(step, arg, axes);
    const double *g = image->ground, width = arg->numbers[0], height = arg->numbers[arg->count - 1];
    if (arg->count > 2 || width <= 0 || height <= 0)
        return step->refuse(step, "resolution",
                            "give the size of a pixel, or its width and height, above 0");
    return check_georeferenced(step, "resolution", "scale") &&
           sample_axis(step, image->width, hypot(g[1], g[4]), width, &axes[0]) &&
           sample_axis(step, image->height, hypot(g[2], g[5]), height, &axes[1]);
}
