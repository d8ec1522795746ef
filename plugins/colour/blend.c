#include "colour.h"

static const char source[] = {
#include "kernels/colour/blend.cl.inc"
};

static const ht_image *build(ht_step *step)
{
    const ht_image *base = ht_as_rgb(step, step->inputs[0]),
                   *top = ht_as_rgb(step, step->inputs[1]);
    if (!base || !top)
        return NULL;
    int base_bands = ht_data_bands(base), top_bands = ht_data_bands(top);
    if (base_bands != top_bands && base_bands != 1 && top_bands != 1)
        return step->refuse(step, NULL,
                            "its inputs have %d and %d bands besides alpha; they must have as "
                            "many, or one",
                            base_bands, top_bands);
    bool widens = top_bands > base_bands;
    int alpha = widens && base->alpha >= 0 ? top_bands : base->alpha;
    ht_image *result =
        step->pass(step, &(ht_pass){.name = "blend",
                                    .policy = HT_OWN,
                                    .flags = HT_LANES,
                                    .inputs = {base, top},
                                    .bands = (widens ? top_bands : base_bands) + (alpha >= 0),
                                    .defines = {{"MODE", step->arg(step, "mode")->number},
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
    if (result && widens) {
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
    {.name = "opacity", .preset = "1", .max = 1, .help = "the share of the blend, from 0 to 1"},
    {0},
};

const ht_filter ht_blend_filter = {
    .name = "blend",
    .summary = "Lay one image over another",
    .help = "The modes and alpha are those of CSS; add, subtract and divide do not clip, and a "
            "division by 0 gives white. Each input is "
            "measured against its own white, and the result has the base's type, and alpha if the "
            "base has it. A gray input is repeated to fit the other. The result is invalid where "
            "either input is.",
    .inputs = "base, top",
    .min_inputs = 2,
    .params = params,
    .source = source,
    .build = build,
};
