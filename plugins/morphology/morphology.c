#include <math.h>

#include "../common/classes.h"
#include "../common/span.h"
#include "ball.h"
#include "distance.h"
#include "extreme.h"

#define MAX_RADIUS 4096
#define IN_COMMON                                                                                  \
    "\n\nInvalid samples are left out. A square costs much the same at any radius. A disk costs "  \
    "in proportion to its radius, which may be up to 255."

static const char compare_source[] = {
#include "kernels/morphology/compare.cl.inc"
};

static const ht_param window_params[] = {HT_WINDOW_PARAMS(MAX_RADIUS), {0}};

static const ht_image *extreme(ht_step *step, bool highest)
{
    return ht_extreme(step, step->inputs[0], ht_window_of(step), highest);
}

/* The opening, or with `highest` the closing. */
static const ht_image *there_and_back(ht_step *step, bool highest)
{
    return ht_extreme(step, extreme(step, highest), ht_window_of(step), !highest);
}

static const ht_image *build_erode(ht_step *step)
{
    step->declare(step, HT_ANY_ORIENTATION | HT_ANY_SCALE);
    return extreme(step, false);
}

static const ht_image *build_dilate(ht_step *step)
{
    step->declare(step, HT_ANY_ORIENTATION | HT_ANY_SCALE);
    return extreme(step, true);
}

static const ht_image *build_open(ht_step *step)
{
    step->declare(step, HT_ANY_ORIENTATION | HT_ANY_SCALE);
    return there_and_back(step, false);
}

static const ht_image *build_close(ht_step *step)
{
    step->declare(step, HT_ANY_ORIENTATION | HT_ANY_SCALE);
    return there_and_back(step, true);
}

/* The difference of two signed samples can be twice the largest of their type. */
static const ht_image *hat(ht_step *step, bool black)
{
    step->declare(step, HT_ANY_ORIENTATION | HT_MIXES_VALUES);
    const ht_image *input = step->inputs[0], *smooth = there_and_back(step, black);
    unsigned flags =
        (ht_type_span(input->type).low < 0 ? HT_WIDENS : 0) | (input->scaled ? HT_NEW_UNITS : 0);
    return step->pass(step, &(ht_pass){.name = "hat",
                                       .source = compare_source,
                                       .policy = HT_OWN,
                                       .flags = HT_LANES | flags,
                                       .inputs = {input, smooth},
                                       .defines = {{"BLACK", black}, {"ALPHA", input->alpha}}});
}

static const ht_image *build_tophat(ht_step *step)
{
    return hat(step, false);
}

static const ht_image *build_blackhat(ht_step *step)
{
    return hat(step, true);
}

static const ht_image *build_maxima(ht_step *step)
{
    const ht_arg *threshold = step->arg(step, "threshold");
    step->declare(step, HT_ANY_ORIENTATION | (threshold->given ? 0 : HT_ANY_SCALE));
    /* No sample is at or below NaN. */
    ht_image *result = step->pass(
        step, &(ht_pass){.name = "maxima",
                         .source = compare_source,
                         .policy = HT_OWN,
                         .flags = HT_LANES | HT_NEW_MEANING | HT_KEEP_ALPHA,
                         .inputs = {step->inputs[0], extreme(step, true)},
                         .constants = {{"threshold", threshold->given ? threshold->number : NAN}},
                         .type = HT_UINT8,
                         .holds = HT_UINT8});
    return ht_mark_as_mask(result);
}

static const ht_filter erode = {
    .name = "erode",
    .summary = "The minimum of a window",
    .help = "It matches SciPy's `grey_erosion`." IN_COMMON,
    .params = window_params,
    .build = build_erode,
};

static const ht_filter dilate = {
    .name = "dilate",
    .summary = "The maximum of a window",
    .help = "It matches SciPy's `grey_dilation`." IN_COMMON,
    .params = window_params,
    .build = build_dilate,
};

static const ht_filter opening = {
    .name = "open",
    .summary = "Remove bright features smaller than a window",
    .help = "It erodes and then dilates, as SciPy's `grey_opening` does." IN_COMMON,
    .params = window_params,
    .build = build_open,
};

static const ht_filter closing = {
    .name = "close",
    .summary = "Fill dark features smaller than a window",
    .help = "It dilates and then erodes, as SciPy's `grey_closing` does." IN_COMMON,
    .params = window_params,
    .build = build_close,
};

static const ht_filter tophat = {
    .name = "tophat",
    .summary = "Remove the background from small bright features",
    .help = "It subtracts the opening from the image, as SciPy's `white_tophat` does. Alpha is "
            "kept." IN_COMMON,
    .params = window_params,
    .build = build_tophat,
};

static const ht_filter blackhat = {
    .name = "blackhat",
    .summary = "Turn small dark features bright, on no background",
    .help = "It subtracts the image from its closing, as SciPy's `black_tophat` does. Alpha is "
            "kept." IN_COMMON,
    .params = window_params,
    .build = build_blackhat,
};

static const ht_filter maxima = {
    .name = "maxima",
    .summary = "Mark local maxima with 255, as uint8",
    .help =
        "It marks each sample that no other in its window exceeds. Unlike scikit-image's "
        "`peak_local_max`, it marks all of a plateau, and maxima at the image's edge." IN_COMMON,
    .params = (const ht_param[]){HT_WINDOW_PARAMS(MAX_RADIUS),
                                 {.name = "threshold",
                                  .optional = true,
                                  .help = "what a maximum must exceed, in the image's units"},
                                 {0}},
    .build = build_maxima,
};

HT_PLUGIN(&erode, &dilate, &opening, &closing, &tophat, &blackhat, &maxima, &ht_distance_filter,
          &ht_expand_filter, &ht_rollingball_filter);
