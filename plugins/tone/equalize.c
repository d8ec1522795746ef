#include "statistics.h"
#include "tone.h"

static void accumulate(const ht_summary *summary, double white, float *levels)
{
    uint64_t below = 0;
    for (int bin = 0; summary->count && bin < summary->bins; bin++) {
        below += summary->histogram[bin];
        levels[bin] = (float)((double)below / (double)summary->count * white);
    }
}

static const ht_image *build(ht_step *step)
{
    step->declare(step, HT_ANY_ORIENTATION | HT_ANY_SCALE);
    ht_measures measures;
    if (!ht_measure(step, (ht_reduce){.histogram = true}, &measures))
        return NULL;
    int bins = measures.summaries[0]->bins;
    float *levels = ht_measures_table(step, &measures, bins, sizeof *levels);
    double *scales = ht_measures_table(step, &measures, 2, sizeof *scales);
    if (!levels || !scales)
        return NULL;
    for (int64_t i = 0; i < measures.count; i++) {
        const ht_summary *summary = measures.summaries[i];
        accumulate(summary, step->inputs[0]->white, levels + i * bins);
        scales[2 * i] = summary->low;
        scales[2 * i + 1] = summary->step > 0 ? 1 / summary->step : 0;
    }
    return ht_tone_fitted_pass(
        step, (ht_pass){.name = "equalize",
                        .flags = HT_NEW_MEANING,
                        .defines = {{"BINS", bins}},
                        .tables = {ht_strides_table(&measures),
                                   {"scales", HT_FLOAT64, 2 * measures.count, scales},
                                   {"levels", HT_FLOAT32, bins * measures.count, levels}}});
}

static const ht_param params[] = {HT_SCOPE_PARAM, {0}};

const ht_filter ht_equalize_filter = {
    .name = "equalize",
    .summary = "Equalise each band's histogram",
    .help =
        "A sample becomes white times the share of samples that are at most as large, as in "
        "scikit-image's equalize_hist. Past 16 bits, and for floats, they are counted in 65,536 "
        "bins from the minimum to the maximum.",
    .params = params,
    .build = build,
};
