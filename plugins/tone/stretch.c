#include <math.h>

#include "statistics.h"
#include "tone.h"

/* A few wild samples can crowd all others into some bins. If the percentiles are fewer than this
 * many apart, a quarter of an output level is in doubt, and the bins are laid again between them.
 * Equal percentiles never part, so FINE_ROUNDS with bins narrower than 1 end it. MAX_ROUNDS are
 * enough to get there from the whole range of float32. */
enum { ENOUGH_BINS = 1024, FINE_ROUNDS = 4, MAX_ROUNDS = 14 };

static int percentile_bin(const ht_summary *summary, double percent)
{
    double rank = fmax(ceil((double)summary->count * (percent / 100)), 1);
    uint64_t below = 0;
    for (int bin = 0; bin < summary->bins; bin++)
        if ((double)(below += summary->histogram[bin]) >= rank)
            return bin;
    return 0;
}

/* Stores the two percentiles, and returns whether their bins are too close. */
static bool find_limits(ht_step *step, const ht_summary *summary, double limits[2])
{
    double low = step->arg(step, "low")->number, high = step->arg(step, "high")->number;
    int first = percentile_bin(summary, low), last = percentile_bin(summary, high);
    limits[0] = summary->low + first * summary->step;
    limits[1] = high == 100 || (last == summary->bins - 1) ? summary->max
                                                           : summary->low + last * summary->step;
    return summary->min < summary->max && last - first < ENOUGH_BINS;
}

/* The input with all that lies outside the percentiles' bins moved to their edge, which changes
 * neither percentile. One more bin each way allows for rounding in the choice of a bin. */
static const ht_image *narrowed(ht_step *step, const ht_measures *measures, double *limits)
{
    for (int64_t i = 0; i < measures->count; i++) {
        const ht_summary *summary = measures->summaries[i];
        limits[2 * i] = fmax(limits[2 * i] - summary->step, summary->min);
        limits[2 * i + 1] = fmin(limits[2 * i + 1] + 2 * summary->step, summary->max);
    }
    return ht_tone_pass(step,
                        (ht_pass){.name = "clip",
                                  .inputs = {ht_straight_input(step)},
                                  .tables = {ht_strides_table(measures),
                                             {"limits", HT_FLOAT64, 2 * measures->count, limits}}});
}

/* Percentiles in one bin count as equal, and no sample of that bin may lie above them. */
static void settle_ties(const ht_measures *measures, double *limits)
{
    for (int64_t i = 0; i < measures->count; i++)
        if (limits[2 * i + 1] - limits[2 * i] < 2 * measures->summaries[i]->step)
            limits[2 * i] = limits[2 * i + 1] += 2 * measures->summaries[i]->step;
}

/* What one round of histograms finds. */
typedef struct finding {
    ht_step *step;
    double *limits;
    bool crowded, coarse;
} finding;

static void digest(void *user, const ht_statistics *part, int64_t at, int64_t index, float *entries)
{
    (void)entries;
    finding *found = user;
    const ht_image *image = found->step->inputs[0];
    const ht_summary *summary = part->summaries[at];
    if (find_limits(found->step, summary, &found->limits[2 * index]) &&
        index % image->bands != image->alpha) {
        found->crowded = true;
        found->coarse |= summary->step >= 1;
    }
}

static double *measure_limits(ht_step *step, ht_measures *measures)
{
    const ht_image *image = ht_straight_input(step);
    double *limits =
        step->allocate(step, 2 * ht_count_summaries(step, step->inputs[0]), sizeof *limits);
    for (int round = 1, fine_rounds = 0;; round++) {
        finding found = {.step = step, .limits = limits};
        ht_reduce reduce = {.input = image, .histogram = true, .digest = digest, .user = &found};
        if (!image || !limits || !ht_measure(step, reduce, measures))
            return NULL;
        if (!found.crowded || ht_has_exact_histogram(image))
            return limits;
        if ((!found.coarse && ++fine_rounds == FINE_ROUNDS) || round == MAX_ROUNDS) {
            settle_ties(measures, limits);
            return limits;
        }
        image = narrowed(step, measures, limits);
    }
}

static const ht_image *build(ht_step *step)
{
    step->declare(step, HT_ANY_ORIENTATION | HT_ANY_SCALE);
    if (step->arg(step, "low")->number >= step->arg(step, "high")->number)
        return step->refuse(step, "low",
                            "low must be below high; they are percentiles, as 2 and 98");
    ht_measures measures;
    const double *limits = measure_limits(step, &measures);
    if (!limits)
        return NULL;
    ht_choose_levels(step, "min", &measures, limits, 2);
    ht_choose_levels(step, "max", &measures, limits + 1, 2);
    return ht_tone_pass(step,
                        (ht_pass){.name = "stretch",
                                  .flags = HT_NEW_MEANING,
                                  .type = HT_UINT8,
                                  .tables = {ht_strides_table(&measures),
                                             {"limits", HT_FLOAT64, 2 * measures.count, limits}}});
}

static const ht_param params[] = {
    {.name = "low", .preset = "2", .max = 100, .help = "the percentile that becomes 0"},
    {.name = "high", .preset = "98", .max = 100, .help = "the percentile that becomes 255"},
    HT_SCOPE_PARAM,
    {0},
};

const ht_filter ht_stretch_filter = {
    .name = "stretch",
    .summary = "Stretch each band between two percentiles, to uint8",
    .help = "The percentiles are NumPy's `inverted_cdf`, and exact for integers of up to 16 bits. "
            "Other types use a histogram of 65,536 bins, which is narrowed if outliers crowd it. "
            "If both percentiles are equal, what is above them becomes 255.",
    .params = params,
    .build = build,
};
