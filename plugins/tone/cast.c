#include <math.h>

#include "../common/classes.h"
#include "point.h"
#include "tone.h"

static const ht_type types[] = {HT_UINT8, HT_INT8,    HT_UINT16,  HT_INT16,  HT_UINT32,
                                HT_INT32, HT_FLOAT16, HT_FLOAT32, HT_FLOAT64};

/* The top of a 32-bit integer type is no float32, so there the output's own clipping is needed. */
static ht_type holder(ht_type type, ht_type before, double gain)
{
    ht_span from = ht_type_span(before), to = ht_type_span(type);
    if (gain == 1 && from.integers && type != HT_FLOAT16 && ht_span_holder(from))
        return ht_span_holder((ht_span){fmax(from.low, to.low), fmin(from.high, to.high), true});
    return type == HT_FLOAT16 || type == HT_FLOAT32 ? HT_FLOAT32 : ht_span_holder(to);
}

static const ht_image *build(ht_step *step)
{
    ht_type type = types[(int)step->arg(step, "type")->number];
    ht_span span = ht_type_span(type);
    bool rescales = step->arg(step, "rescale")->number != 0;
    /* Packed samples stay packed in integers that hold them all. */
    step->declare(step, HT_ANY_ORIENTATION | HT_ANY_SCALE);
    if (rescales || !span.integers || !ht_span_fits(ht_nominal_span(step->inputs[0]), type))
        step->declare(step, HT_ANY_ORIENTATION);
    const ht_image *image = step->inputs[0];
    double white = span.integers ? span.high : 1;
    double gain = rescales ? white / image->white : 1;
    int digits = type == HT_FLOAT16 ? 11 : type == HT_FLOAT32 ? 24 : 53;
    ht_image *result = ht_tone_pass(
        step,
        (ht_pass){.name = "cast",
                  .flags = gain == 1                              ? 0
                           : type == image->type || image->scaled ? HT_NEW_MEANING
                                                                  : HT_NEW_UNITS,
                  .type = type,
                  .holds = holder(type, image->holds, gain),
                  .defines = {{"INTEGER", span.integers}, {"DIGITS", digits}},
                  .constants = {{"gain", gain}, {"lowest", span.low}, {"highest", span.high}}});
    /* A cast to floats is how a user says that classes are numbers. */
    return span.integers ? ht_keep_classes(result, image) : result;
}

static const ht_param params[] = {
    {.name = "type",
     .kind = HT_CHOICE,
     .choices = "uint8, int8, uint16, int16, uint32, int32, float16, float32, float64",
     .help = "the new type"},
    {.name = "rescale", .kind = HT_FLAG, .preset = "no", .help = "map white to the new type's"},
    {0},
};

const ht_filter ht_cast_filter = {
    .name = "cast",
    .summary = "Round and clip to a sample type",
    .help = "Values round half to even, and saturate. Alpha follows the new type's white. Packed "
            "samples stay packed if the type is an integer that holds them all; otherwise their "
            "physical values are cast.",
    .params = params,
    .build = build,
};
