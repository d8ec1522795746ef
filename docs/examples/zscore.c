#include <halotile/plugin.h>

static const ht_image *build(ht_step *step)
{
    const ht_statistics *statistics = step->gather(step, &(ht_reduce){.input = step->inputs[0]});
    int bands = step->inputs[0]->bands;
    double *means = step->allocate(step, bands, sizeof *means);
    double *gains = step->allocate(step, bands, sizeof *gains);
    if (!statistics || !means || !gains)
        return NULL;
    for (int band = 0; band < bands; band++) {
        const ht_summary *summary = statistics->summaries[band];
        means[band] = summary->mean;
        gains[band] = summary->deviation > 0 ? 1 / summary->deviation : 0;
    }
    return step->pass(step, &(ht_pass){.flags = HT_LANES | HT_NEW_MEANING,
                                       .type = HT_FLOAT32,
                                       .tables = {{"means", HT_FLOAT64, bands, means},
                                                  {"gains", HT_FLOAT64, bands, gains}}});
}

static const ht_filter zscore = {
    .name = "zscore",
    .summary = "Gives each band a mean of 0 and a deviation of 1",
    .source = "return (in(0, 0) - means[band]) * gains[band];",
    .build = build,
};

HT_PLUGIN(&zscore);
