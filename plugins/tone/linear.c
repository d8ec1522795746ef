#include <math.h>

#include "point.h"
#include "tone.h"

static const ht_image *scale(ht_step *step, const double *gains, const double *offsets)
{
    const ht_image *image = step->inputs[0];
    ht_span from = ht_type_span(image->holds), to = ht_span_of(0);
    for (int band = 0; band < image->bands; band++) {
        to = ht_span_union(to, ht_span_of(from.low * gains[band] + offsets[band]));
        to = ht_span_union(to, ht_span_of(from.high * gains[band] + offsets[band]));
        to.integers &= from.integers && gains[band] == floor(gains[band]);
    }
    return ht_tone_curve_pass(
        step, (ht_pass){.name = "linear",
                        .holds = ht_span_holder(to),
                        .tables = {{"gains", HT_FLOAT64, image->bands, gains},
                                   {"offsets", HT_FLOAT64, image->bands, offsets}}});
}

static const ht_image *build_linear(ht_step *step)
{
    const double *gains = ht_band_numbers(step, "gain"), *offsets = ht_band_numbers(step, "offset");
    return gains && offsets ? scale(step, gains, offsets) : NULL;
}

static const ht_image *build_invert(ht_step *step)
{
    const ht_image *image = step->inputs[0];
    double *gains = step->allocate(step, image->bands, sizeof *gains);
    double *offsets = step->allocate(step, image->bands, sizeof *offsets);
    if (!gains || !offsets)
        return NULL;
    for (int band = 0; band < image->bands; band++) {
        gains[band] = -1;
        offsets[band] = image->white;
    }
    return scale(step, gains, offsets);
}

static const ht_param linear_params[] = {
    {.name = "gain", .kind = HT_LIST, .preset = "1", .help = "a factor, or one for each band"},
    {.name = "offset",
     .kind = HT_LIST,
     .preset = "0",
     .help = "added after the gain, in sample units; or one for each band"},
    {0},
};

const ht_filter ht_linear_filter = {
    .name = "linear",
    .summary = "Multiply by a gain and add an offset",
    .help = "A scale and offset that the file states are neither applied nor kept: see `unscale` "
            "in [source].",
    .params = linear_params,
    .build = build_linear,
};

const ht_filter ht_invert_filter = {
    .name = "invert",
    .summary = "The negative: white minus each sample",
    .help = "In a signed integer type, the result for a negative sample is past white and "
            "saturates; `linear gain=-1` suits such data.",
    .build = build_invert,
};
