#include "../common/span.h"
#include "../common/voxels.h"

static const char source[] = {
#include "kernels/stack/project.cl.inc"
};

enum { MAX, MIN, MEAN, SUM, STDDEV, MEDIAN, PERCENTILE };

/* The kernel counts them in floats. */
enum { MOST_RANKED_PLANES = 1 << 24 };

/* Whether float32 adds so many samples with no rounding. */
static bool sums_exactly(const ht_image *image, int64_t planes)
{
    bool narrow = image->holds == HT_UINT8 || image->holds == HT_INT8;
    bool wide = image->holds == HT_UINT16 || image->holds == HT_INT16;
    return (narrow && planes <= 1 << 16) || (wide && planes <= 1 << 8);
}

static ht_image *keep_alpha(ht_image *result, const ht_image *image)
{
    if (result && image->alpha >= 0) {
        result->alpha = image->alpha;
        result->premultiplied = image->premultiplied;
        result->white = image->white;
    }
    return result;
}

/* A fold and then a pass that turns its states into the result. */
static const ht_image *accumulate(ht_step *step, ht_pass fold, int method, int64_t planes)
{
    const ht_image *image = fold.inputs[0];
    bool exact = sums_exactly(image, planes);
    fold.name = method == STDDEV ? "moments" : "sum";
    fold.states = method == STDDEV ? 4 : exact ? 2 : 3;
    fold.defines[0] = (ht_named){"EXACT", exact};
    const ht_image *states = step->pass(step, &fold);
    int *origins = step->allocate(step, image->bands, sizeof *origins);
    if (!states || !origins)
        return NULL;
    for (int band = 0; band < image->bands; band++)
        origins[band] = band;
    ht_image *result = step->pass(
        step,
        &(ht_pass){.name = method == STDDEV ? "deviation" : "total",
                   .policy = HT_OWN,
                   .flags = HT_LANES | (method != MEAN && image->scaled ? HT_NEW_MEANING : 0),
                   .inputs = {states},
                   .defines = {{"EXACT", exact}, {"MEAN", method == MEAN}, {"ALPHA", image->alpha}},
                   .bands = image->bands,
                   .band_origins = origins,
                   .type = ht_float_type(image->type)});
    if (result && method != MEAN)
        result->has_nodata = false;
    return keep_alpha(result, image);
}

/* A rank needs all of a pixel's samples at once, so this is no fold: it maps the whole axis to one
 * plane. */
static const ht_image *select_percentile(ht_step *step, const ht_image *image, int axis,
                                         double percentile)
{
    const int64_t planes = ht_size_along(image, axis);
    if (planes > MOST_RANKED_PLANES)
        return step->refuse(step, "method", "it can rank %d samples for each pixel at most",
                            MOST_RANKED_PLANES);
    int32_t *ranks = step->allocate(step, planes + 1, sizeof *ranks);
    double *fractions = step->allocate(step, planes + 1, sizeof *fractions);
    if (!ranks || !fractions)
        return NULL;
    for (int64_t count = 1; count <= planes; count++) {
        double place = (double)(count - 1) * percentile / 100;
        ranks[count] = (int32_t)place;
        fractions[count] = place - ranks[count];
    }
    ht_pass pass = {.name = "percentile",
                    .kind = HT_RESAMPLE,
                    .flags = HT_LANES,
                    .inputs = {image},
                    .border = HT_BORDER_NEAREST,
                    .cpu_block = {2, 1},
                    .defines = {{"IN_TIME", axis == HT_ALONG_T}},
                    .constants = {{"planes", (double)planes}},
                    .tables = {{"ranks", HT_INT32, planes + 1, ranks},
                               {"fractions", HT_FLOAT64, planes + 1, fractions}},
                    .type = ht_float_type(image->type),
                    .width = image->width,
                    .height = image->height,
                    .depth = axis == HT_ALONG_Z ? 1 : image->depth,
                    .frames = axis == HT_ALONG_T ? 1 : image->frames};
    for (int each = 0; each < HT_AXIS_COUNT; each++)
        pass.stack_map[each][1 + each] = each == axis ? (double)planes : 1;
    ht_image *result = step->pass(step, &pass);
    if (result)
        result->voxel[HT_ALONG_Z] = image->voxel[HT_ALONG_Z];
    return keep_alpha(result, image);
}

/* Returns -1 after a refusal. */
static int choose_method(ht_step *step)
{
    const ht_arg *method = step->arg(step, "method");
    const bool has_percentile = step->arg(step, "percentile")->given;
    if (!method->given || has_percentile == (method->number == PERCENTILE))
        return has_percentile ? PERCENTILE : (int)method->number;
    step->refuse(step, "method",
                 has_percentile ? "the key percentile is for method = percentile"
                                : "say which one, as percentile = 10");
    return -1;
}

static bool check_planes(ht_step *step, int axis)
{
    const ht_image *image = step->inputs[0];
    if (image->depth * image->frames == 1 && image->loose_page)
        return step->refuse(step, NULL,
                            "%s has only one plane, but its file has several pages; set axes = z "
                            "in [source] to project them, or axes = none to keep them apart",
                            step->input_names[0]);
    if (axis >= HT_ALONG_Z && ht_size_along(image, axis) == 1 && image->depth * image->frames > 1)
        return step->refuse(step, "axis", "%s has only one plane along %s; use axis = %s",
                            step->input_names[0], axis == HT_ALONG_T ? "t" : "z",
                            axis == HT_ALONG_T ? "z" : "t");
    return true;
}

static const ht_image *build(ht_step *step)
{
    const int method = choose_method(step);
    const ht_image *image = step->inputs[0];
    int axis = step->arg(step, "axis")->given           ? (int)step->arg(step, "axis")->number
               : image->depth == 1 && image->frames > 1 ? HT_ALONG_T
                                                        : HT_ALONG_Z;
    step->declare(step, (axis >= HT_ALONG_Z ? HT_ANY_ORIENTATION : 0) |
                            (method != SUM && method != STDDEV ? HT_ANY_SCALE : 0) |
                            (method >= MEAN ? HT_MIXES_VALUES : 0));
    image = step->inputs[0];
    if (method < 0 || !check_planes(step, axis))
        return NULL;
    if (axis < HT_ALONG_Z) {
        if (!(image = ht_reslice(step, image, axis)))
            return NULL;
        axis = HT_ALONG_Z;
    }
    if (method >= MEDIAN)
        return select_percentile(step, image, axis,
                                 method == MEDIAN ? 50 : step->arg(step, "percentile")->number);

    ht_pass fold = {
        .kind = axis == HT_ALONG_T ? HT_FOLD_T : HT_FOLD_Z, .flags = HT_LANES, .inputs = {image}};
    if (method != MAX && method != MIN)
        return accumulate(step, fold, method, ht_size_along(image, axis));
    fold.name = method == MAX ? "max" : "min";
    fold.flags |= HT_SELECTS;
    return step->pass(step, &fold);
}

static const ht_param params[] = {
    {.name = "method",
     .kind = HT_CHOICE,
     .preset = "max",
     .choices = "max, min, mean, sum, stddev, median, percentile",
     .help = "what to make of each pixel's samples; all but the first two give floats"},
    {.name = "percentile", .optional = true, .max = 100, .help = "for that method, in percent"},
    {.name = "axis",
     .kind = HT_CHOICE,
     .optional = true,
     .choices = "x, y, z, t",
     .help = "the axis to collapse; default z, or t if there is no other"},
    {0},
};

static const ht_filter project = {
    .name = "project",
    .summary = "Collapse a stack along any axis",
    .help = "Invalid samples are left out, and a pixel with no valid one is invalid. `stddev` "
            "divides by the count, and `median` and `percentile` interpolate between samples, as "
            "NumPy does. Under `sum` and `stddev`, alpha is averaged. A "
            "file of one plane is its own projection.\n\nAlong y, the result is as wide as the "
            "image and has a row for each plane of the stack. Along x, it is as wide as the image "
            "is high. These are the side views that `reslice` makes.",
    .params = params,
    .source = source,
    .build = build,
};

HT_PLUGIN(&project);
