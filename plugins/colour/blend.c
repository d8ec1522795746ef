/* Lays one image over another. */
#include <string.h>

#include "../common/span.h"
#include "colour.h"

static const char source[] = {
#include "kernels/colour/blend.cl.inc"
};

/* Among the choices of `mode`. */
enum { NORMAL = 0, DARKEN = 6, LIGHTEN = 7, ADD = 8, SUBTRACT = 9, DIVIDE = 11 };

/* The modes that stay within 0 to white do so only for samples that are not negative. */
static bool may_leave_range(int mode, const ht_image *base, const ht_image *top)
{
    ht_span span = ht_type_span(base->type);
    bool only_picks = mode == NORMAL || mode == DARKEN || mode == LIGHTEN;
    return mode == ADD || mode == SUBTRACT || mode == DIVIDE || top->widened ||
           (span.integers && span.low < 0 && !only_picks);
}

/* Whether the two can be blended as they are. Plain gray on top is a mask or a shading, which suits
 * any space. */
static bool share_space(const ht_image *base, const ht_image *top)
{
    if (!ht_has_own_colours(top))
        return !ht_has_own_colours(base) || top->colour == HT_GRAY;
    return ht_has_own_colours(base) && base->profile_bytes == top->profile_bytes &&
           memcmp(base->profile, top->profile, top->profile_bytes) == 0;
}

static const ht_image *build(ht_step *step)
{
    step->declare(step, HT_ANY_ORIENTATION | HT_MIXES_VALUES);
    const ht_image *base = ht_as_rgb(step, step->inputs[0]),
                   *top = ht_as_rgb(step, step->inputs[1]);
    if (base && top && !share_space(base, top)) {
        base = ht_as_srgb(step, base);
        top = ht_as_srgb(step, top);
    }
    if (!base || !top)
        return NULL;
    int base_bands = ht_data_bands(base), top_bands = ht_data_bands(top);
    if (base_bands != top_bands && base_bands != 1 && top_bands != 1)
        return step->refuse(step, NULL,
                            "its inputs have %d and %d bands besides alpha; they must have as "
                            "many, or one",
                            base_bands, top_bands);
    int mode = (int)step->arg(step, "mode")->number;
    unsigned widens = may_leave_range(mode, base, top) ? HT_WIDENS : 0;
    bool spreads = top_bands > base_bands;
    int alpha = spreads && base->alpha >= 0 ? top_bands : base->alpha;
    ht_image *result =
        step->pass(step, &(ht_pass){.name = "blend",
                                    .policy = HT_OWN,
                                    .flags = HT_LANES | HT_NEW_UNITS | widens,
                                    .inputs = {base, top},
                                    .bands = (spreads ? top_bands : base_bands) + (alpha >= 0),
                                    .defines = {{"MODE", mode},
                                                {"ALPHA", alpha},
                                                {"BASE_BANDS", base_bands},
                                                {"BASE_ALPHA", base->alpha},
                                                {"BASE_PREMULTIPLIED", base->premultiplied},
                                                {"TOP_BANDS", top_bands},
                                                {"TOP_ALPHA", top->alpha},
                                                {"TOP_PREMULTIPLIED", top->premultiplied}},
                                    .constants = {{"opacity", step->arg(step, "opacity")->number},
                                                  {"white", base->white},
                                                  {"base_unit", 1 / base->white},
                                                  {"top_unit", 1 / top->white}}});
    if (result && spreads) {
        result->colour = top->colour;
        result->alpha = alpha;
        result->premultiplied = base->premultiplied;
    }
    return result;
}

static const ht_param params[] = {
    {.name = "mode",
     .kind = HT_CHOICE,
     .preset = "normal",
     .choices = "normal, multiply, screen, overlay, softlight, hardlight, darken, lighten, add, "
                "subtract, difference, divide",
     .help = "how the two combine"},
    {.name = "opacity", .preset = "1", .max = 1, .help = "how much of the blend shows"},
    {0},
};

const ht_filter ht_blend_filter = {
    .name = "blend",
    .summary = "Lay one image over another",
    .help = "The modes and alpha follow CSS. Each input is measured against its own white, and a "
            "gray one is repeated to fit the other. CMYK and Lab become sRGB first, and so do "
            "inputs whose profiles differ.\n\n"
            "The result has the base's type, has alpha if the base has, and is invalid where "
            "either input is. With `add`, `subtract` and `divide` it is widened to floats, unless "
            "it is a colour picture. A division by 0 gives white.",
    .inputs = "base, top",
    .min_inputs = 2,
    .params = params,
    .source = source,
    .build = build,
};
