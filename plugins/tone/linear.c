#include <math.h>

#include "../common/classes.h"
#include "point.h"
#include "tone.h"

/* What becomes of the samples in `from`, over all bands. */
static ht_span scaled_span(const ht_image *image, ht_span from, const double *gains,
                           const double *offsets)
{
    ht_span to = ht_span_of(0);
    for (int band = 0; band < image->bands; band++) {
        to = ht_span_union(to, ht_span_of(from.low * gains[band] + offsets[band]));
        to = ht_span_union(to, ht_span_of(from.high * gains[band] + offsets[band]));
        to.integers &= from.integers && gains[band] == floor(gains[band]);
    }
    return to;
}

static ht_image *scale(ht_step *step, const double *gains, const double *offsets, unsigned flags)
{
    const ht_image *image = step->inputs[0];
    ht_span held = scaled_span(image, ht_type_span(image->holds), gains, offsets);
    ht_image *result =
        ht_tone_pass(step, (ht_pass){.name = "linear",
                                     .flags = flags,
                                     .holds = ht_span_holder(held),
                                     .tables = {{"gains", HT_FLOAT64, image->bands, gains},
                                                {"offsets", HT_FLOAT64, image->bands, offsets}}});
    return ht_keep_classes(result, image);
}

static const ht_image *build_linear(ht_step *step)
{
    step->declare(step, HT_ANY_ORIENTATION);
    const ht_image *image = step->inputs[0];
    const double *gains = ht_band_numbers(step, "gain"), *offsets = ht_band_numbers(step, "offset");
    if (!gains || !offsets)
        return NULL;
    bool stretches = false, shifts = false;
    for (int band = 0; band < image->bands; band++) {
        stretches |= gains[band] != 1;
        shifts |= offsets[band] != 0;
    }
    ht_span to = scaled_span(image, ht_nominal_span(image), gains, offsets);
    bool fits = (!stretches && !shifts) || (to.integers && ht_span_fits(to, image->type));
    /* Heights in feet are still in feet after a shift. */
    bool new_units = stretches || (shifts && (image->scaled || image->classes));
    ht_image *result =
        scale(step, gains, offsets, (fits ? 0 : HT_WIDENS) | (new_units ? HT_NEW_UNITS : 0));
    if (result)
        result->bits = 0;
    return result;
}

static const ht_image *build_invert(ht_step *step)
{
    step->declare(step, HT_ANY_ORIENTATION);
    const ht_image *image = step->inputs[0];
    double *gains = step->allocate(step, image->bands, sizeof *gains);
    double *offsets = step->allocate(step, image->bands, sizeof *offsets);
    if (!gains || !offsets)
        return NULL;
    ht_span span = ht_nominal_span(image);
    bool mirrors = span.integers && span.low < 0 && image->white == span.high;
    for (int band = 0; band < image->bands; band++) {
        gains[band] = -1;
        offsets[band] = mirrors ? -1 : image->white;
    }
    ht_image *result = scale(step, gains, offsets, HT_NEW_UNITS);
    if (result)
        result->bits = image->bits;
    return result;
}

static const ht_param linear_params[] = {
    {.name = "gain", .kind = HT_LIST, .preset = "1", .help = "a factor, or one for each band"},
    {.name = "offset",
     .kind = HT_LIST,
     .preset = "0",
     .help = "added after the gain, in the image's units; or one for each band"},
    {0},
};

const ht_filter ht_linear_filter = {
    .name = "linear",
    .summary = "Multiply by a gain and add an offset",
    .help = "If some possible result would not fit the input's type, the result is widened to "
            "floats, unless it is a colour picture.",
    .params = linear_params,
    .build = build_linear,
};

const ht_filter ht_invert_filter = {
    .name = "invert",
    .summary = "The negative: white minus each sample",
    .help = "A signed integer v becomes -1 - v, as in scikit-image, so that the whole range is "
            "mirrored.",
    .build = build_invert,
};
