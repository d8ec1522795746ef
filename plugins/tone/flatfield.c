#include "statistics.h"
#include "tone.h"

static bool check_inputs(ht_step *step)
{
    const ht_image *image = step->inputs[0];
    for (int i = 1; i < step->input_count; i++)
        if (step->inputs[i]->bands != 1 && step->inputs[i]->bands != image->bands)
            return step->refuse(
                step, NULL, "%s has %d bands and %s has %d; it needs as many, or one",
                step->input_names[i], step->inputs[i]->bands, step->input_names[0], image->bands);
    return true;
}

static const ht_image *build(ht_step *step)
{
    step->declare(step, HT_ANY_ORIENTATION | HT_MIXES_VALUES);
    if (!check_inputs(step))
        return NULL;
    const ht_image *light = step->inputs[1], *dark = step->input_count > 2 ? step->inputs[2] : NULL;
    if (dark)
        light = ht_tone_pass(step, (ht_pass){.name = "subtract", .inputs = {light, dark}});
    ht_measures measures;
    if (!light || !ht_measure(step, (ht_reduce){.input = light}, &measures))
        return NULL;
    double *means = ht_measures_table(step, &measures, 1, sizeof *means);
    if (!means)
        return NULL;
    bool unlit = false;
    for (int64_t i = 0; i < measures.count; i++) {
        const ht_summary *summary = measures.summaries[i];
        means[i] = summary->mean;
        unlit |= summary->count && summary->min <= 0 && i % light->bands != light->alpha;
    }
    if (unlit)
        step->warn(step, "%s is no brighter than %s in some pixels, which cannot be corrected",
                   step->input_names[1], dark ? step->input_names[2] : "zero");
    return ht_tone_pass(step,
                        (ht_pass){.name = "flatfield",
                                  .flags = HT_WIDENS | (step->inputs[0]->scaled ? HT_NEW_UNITS : 0),
                                  .inputs = {step->inputs[0], light, dark},
                                  .defines = {{"DARK", dark != NULL}},
                                  .tables = {ht_strides_table(&measures),
                                             {"means", HT_FLOAT64, measures.count, means}}});
}

static const ht_param params[] = {HT_SCOPE_PARAM, {0}};

const ht_filter ht_flatfield_filter = {
    .name = "flatfield",
    .summary = "Correct uneven illumination by a flat and a dark frame",
    .help = "The result is `(image - dark) * mean(flat - dark) / (flat - dark)`, with a mean for "
            "each band, or `image - dark` where flat equals dark. Without a dark frame, dark is 0. "
            "The result is widened to floats, unless it is a colour picture.",
    .inputs = "image, flat, dark",
    .min_inputs = 2,
    .max_inputs = 3,
    .params = params,
    .build = build,
};
