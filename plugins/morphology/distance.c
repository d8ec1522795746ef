/* A distance with a small limit has a bounded halo, so it is made by kernels, which read only the
 * region that is wanted and run on a cluster. Any other needs the whole image: see nearest.h. */
#include "distance.h"

#include <math.h>

#include "../common/nearest.h"

/* Squares of distances up to this are exact in float32. */
#define MAX_DISTANCE 4096
#define TAPS_EACH_WAY 4
#define SAME_STEP 1e-4 /* as a fraction */

static const char source[] = {
#include "kernels/morphology/distance.cl.inc"
};

/* Beyond the edge lies no background, and a repeated edge has none that is nearer. */
static const ht_image *add_pass(ht_step *step, ht_pass pass)
{
    pass.source = source;
    pass.policy = HT_OWN;
    pass.flags |= HT_LANES;
    pass.border = HT_BORDER_NEAREST;
    return step->pass(step, &pass);
}

/* The distance to the background in each sample's own column, or infinity if it is past `radius`.
 */
static const ht_image *down_columns(ht_step *step, int radius)
{
    const ht_image *result = add_pass(step, (ht_pass){.name = "seed"});
    for (int known = 0; known < radius;) {
        int stride = known + 1, reach = (int)fmin(radius - known, TAPS_EACH_WAY * stride);
        result = add_pass(step, (ht_pass){.name = "down",
                                          .inputs = {result},
                                          .halo = {.y = reach},
                                          .cpu_block = {4, 1},
                                          .defines = {{"STRIDE", stride}, {"REACH", reach}}});
        known += reach;
    }
    return result;
}

static const ht_image *within_halo(ht_step *step, double limit)
{
    const ht_image *input = step->inputs[0];
    const ht_image *columns = down_columns(step, (int)fmin(limit, (double)input->height));
    int radius = (int)fmin(limit, (double)input->width);
    const ht_image *squares = add_pass(step, (ht_pass){.name = "across",
                                                       .inputs = {columns},
                                                       .halo = {.x = radius},
                                                       .cpu_block = {4, 1},
                                                       .defines = {{"RADIUS", radius}}});
    return add_pass(step, (ht_pass){.name = "root",
                                    .flags = HT_NEW_MEANING | HT_KEEP_ALPHA,
                                    .inputs = {input, squares},
                                    .constants = {{"limit", limit}},
                                    .type = HT_FLOAT32});
}

/* ---- Without a bounded halo ---- */

enum { VOLUME, PLANE };
enum { PIXELS, PHYSICAL };

/* Returns false after a refusal. */
static bool measure_steps(ht_step *step, ht_nearest *request)
{
    const ht_image *image = request->image;
    const double *ground = image->ground;
    if (step->arg(step, "unit")->number == PIXELS)
        return true;
    if (image->georeferenced && image->unit_degrees > 0)
        return step->refuse(
            step, "unit",
            "pixels in degrees have no one size; set `crs` in [source] to a projection");
    for (int axis = 0; axis < 3; axis++)
        request->steps[axis] = image->georeferenced && axis < 2
                                   ? hypot(ground[1 + axis], ground[4 + axis])
                                   : image->voxel[axis] * 1e6;
    if (!request->steps[0] || !request->steps[1])
        return step->refuse(step, "unit", "%s does not state its pixel size; use unit = pixels",
                            step->input_names[0]);
    return request->per_plane || image->depth == 1 ||
           (request->steps[2] && !image->georeferenced) ||
           step->refuse(step, "unit",
                        "%s does not state its step along z; use unit = pixels, or scope = plane",
                        step->input_names[0]);
}

/* Follows measure_steps, for a limit that has a unit of its own. Without `unit = physical`, labels
 * grow by that length all the same, but distances in pixels need pixels of one size. */
static bool convert_limit(ht_step *step, const char *param, ht_nearest *request, bool is_shown)
{
    const ht_arg *limit = step->arg(step, param);
    if (!limit->dimensions)
        return true;
    if (step->arg(step, "unit")->number == PHYSICAL) {
        request->limit *= request->steps[0];
        return true;
    }
    const int axes = request->per_plane || request->image->depth == 1 ? 2 : 3;
    const double first = step->spacing(step, 0, param);
    for (int axis = 0; axis < axes; axis++) {
        double ratio = first ? step->spacing(step, axis, param) / first : 0;
        if (!ratio)
            return false;
        if (is_shown && fabs(ratio - 1) > SAME_STEP)
            return step->refuse(step, param,
                                "%s has steps of several sizes, so %s is no one number of pixels; "
                                "set unit = physical",
                                step->input_names[0], limit->text);
        if (!is_shown)
            request->steps[axis] = ratio;
    }
    return true;
}

static ht_nearest request_of(ht_step *step, const ht_arg *limit)
{
    return (ht_nearest){step->inputs[0], step->arg(step, "scope")->number == PLANE,
                        .limit = limit->given ? limit->number : INFINITY};
}

static const ht_image *build_distance(ht_step *step)
{
    bool in_pixels = step->arg(step, "unit")->number == PIXELS;
    step->declare(step, HT_ANY_ORIENTATION);
    ht_nearest request = request_of(step, step->arg(step, "max"));
    if (!measure_steps(step, &request) || !convert_limit(step, "max", &request, true))
        return NULL;
    if (in_pixels && request.limit <= MAX_DISTANCE &&
        (request.per_plane || request.image->depth == 1))
        return within_halo(step, request.limit);
    const ht_image *result = ht_exact_distance(step, &request);
    if (!result || request.image->alpha < 0)
        return result;
    return add_pass(step, (ht_pass){.name = "with_alpha",
                                    .flags = HT_NEW_MEANING | HT_KEEP_ALPHA,
                                    .inputs = {request.image, result},
                                    .type = HT_FLOAT32});
}

static const ht_image *build_expand(ht_step *step)
{
    ht_nearest request = request_of(step, step->arg(step, "distance"));
    request.limit = step->arg(step, "distance")->number;
    ht_image *result =
        measure_steps(step, &request) && convert_limit(step, "distance", &request, false)
            ? ht_nearest_label(step, &request)
            : NULL;
    if (result)
        result->categorical = true;
    return result;
}

#define UNIT_PARAM                                                                                 \
    {                                                                                              \
        .name = "unit", .kind = HT_CHOICE, .preset = "pixels", .choices = "pixels, physical",      \
        .help = "physical lengths are in a map's own unit, or in micrometres"                      \
    }
#define SCOPE_PARAM(usual)                                                                         \
    {                                                                                              \
        .name = "scope", .kind = HT_CHOICE, .preset = (usual), .choices = "stack, plane",          \
        .help = "whether distances run through the planes along z"                                 \
    }

const ht_filter ht_distance_filter = {
    .name = "distance",
    .summary = "The distance to the nearest zero, as float32",
    .help =
        "It matches SciPy's `distance_transform_edt`. Neither an invalid sample nor the outside of "
        "the image counts as a zero, and with no zero at all the distance is infinite.\n\n"
        "It needs the whole image, unless it works in pixels on single planes with a `max` of up "
        "to 4096.",
    .params = (const ht_param[]){{.name = "max",
                                  .quantity = HT_LENGTH,
                                  .optional = true,
                                  .max = 1e30,
                                  .help = "what larger distances become"},
                                 UNIT_PARAM,
                                 SCOPE_PARAM("plane"),
                                 {0}},
    .build = build_distance,
};

const ht_filter ht_expand_filter = {
    .name = "expand",
    .summary = "Grow labels without merging them",
    .help = "Each zero takes the nearest label within `distance`, as with scikit-image's "
            "`expand_labels`. "
            "Invalid samples stay invalid, unless 0 is the nodata value. It needs the whole image.",
    .inputs = "labels",
    .params = (const ht_param[]){{.name = "distance",
                                  .quantity = HT_LENGTH,
                                  .preset = "1",
                                  .max = 1e30,
                                  .help = "how far each label grows"},
                                 UNIT_PARAM,
                                 SCOPE_PARAM("stack"),
                                 {0}},
    .build = build_expand,
};
