#include "../common/span.h"

static const char source[] = {
#include "kernels/stack/project.cl.inc"
};

enum { MAX, MIN, MEAN, SUM, STDDEV };

/* Whether float32 adds so many samples with no rounding. */
static bool sums_exactly(const ht_image *image, int64_t planes)
{
    bool narrow = image->holds == HT_UINT8 || image->holds == HT_INT8;
    bool wide = image->holds == HT_UINT16 || image->holds == HT_INT16;
    return (narrow && planes <= 1 << 16) || (wide && planes <= 1 << 8);
}

/* A fold and then a pass that turns its states into the result. */
static const ht_image *accumulate(ht_step *step, ht_pass fold, int method, int64_t planes)
{
    const ht_image *image = step->inputs[0];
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
    if (result && image->alpha >= 0) {
        result->alpha = image->alpha;
        result->premultiplied = image->premultiplied;
        result->white = image->white;
    }
    return result;
}

static const ht_image *build(ht_step *step)
{
    int method = (int)step->arg(step, "method")->number;
    step->declare(step, HT_ANY_ORIENTATION | (method <= MEAN ? HT_ANY_SCALE : 0) |
                            (method >= MEAN ? HT_MIXES_VALUES : 0));
    const ht_image *image = step->inputs[0];
    const ht_arg *axis = step->arg(step, "axis");
    bool along_t = axis->given ? axis->number != 0 : image->depth == 1 && image->frames > 1;
    int64_t planes = along_t ? image->frames : image->depth;
    if (image->depth * image->frames == 1 && image->loose_page)
        return step->refuse(step, NULL,
                            "%s has only one plane, but its file has several pages; set axes = z "
                            "in [source] to project them, or axes = none to keep them apart",
                            step->input_names[0]);
    if (planes == 1 && image->depth * image->frames > 1)
        return step->refuse(step, "axis", "%s has only one plane along %s; use axis = %s",
                            step->input_names[0], along_t ? "t" : "z", along_t ? "z" : "t");

    ht_pass fold = {.kind = along_t ? HT_FOLD_T : HT_FOLD_Z, .flags = HT_LANES};
    if (method != MAX && method != MIN)
        return accumulate(step, fold, method, planes);
    fold.name = method == MAX ? "max" : "min";
    fold.flags |= HT_SELECTS;
    return step->pass(step, &fold);
}

static const ht_param params[] = {
    {.name = "method",
     .kind = HT_CHOICE,
     .preset = "max",
     .choices = "max, min, mean, sum, stddev",
     .help = "what to make of each pixel's samples; the last three give floats"},
    {.name = "axis",
     .kind = HT_CHOICE,
     .optional = true,
     .choices = "z, t",
     .help = "the axis to collapse; default z, or t if there is no other"},
    {0},
};

static const ht_filter project = {
    .name = "project",
    .summary = "Collapse a stack along z or t",
    .help = "Invalid samples are left out, and a pixel with no valid one is invalid. `stddev` "
            "divides by the count, as NumPy does. Under `sum` and `stddev`, alpha is averaged. A "
            "file of one plane is its own projection.",
    .params = params,
    .source = source,
    .build = build,
};

HT_PLUGIN(&project);
