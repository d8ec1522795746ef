#include "statistics.h"
#include "tone.h"

/* With more summaries than this, each of few samples, only the bins that are used get a level. */
#define FEW_SUMMARIES 16

/* A summary's entries are the level of each bin. Or, with `slots`, that many bins in rising order,
 * and then their levels. */
typedef struct levelling {
    double white;
    int slots;
} levelling;

static void accumulate(void *user, const ht_statistics *part, int64_t at, int64_t index,
                       float *entries)
{
    (void)index;
    const levelling *by = user;
    const ht_summary *summary = part->summaries[at];
    /* The first slot is for samples below all that were counted, such as transparent ones. */
    for (int slot = 1; slot < by->slots; slot++)
        entries[slot] = (float)summary->bins;
    uint64_t below = 0;
    for (int bin = 0, slot = 1; summary->count && bin < summary->bins; bin++) {
        if (by->slots && !summary->histogram[bin])
            continue;
        below += summary->histogram[bin];
        entries[by->slots ? by->slots + slot : bin] =
            (float)((double)below / (double)summary->count * by->white);
        if (by->slots)
            entries[slot++] = (float)bin;
    }
}

static int count_slots(ht_step *step, const ht_image *image, int bins)
{
    int64_t summaries = ht_count_summaries(step, image);
    double samples = (double)image->width * (double)image->height * (double)image->depth *
                     (double)image->frames * image->bands / (double)summaries;
    return summaries > FEW_SUMMARIES && 4 * samples <= bins ? (int)(samples + 1.5) : 0;
}

static const ht_image *build(ht_step *step)
{
    step->declare(step, HT_ANY_ORIENTATION | HT_ANY_SCALE);
    const ht_image *image = ht_straight_input(step);
    if (!image)
        return NULL;
    int bins = image->holds == HT_UINT8 || image->holds == HT_INT8 ? 1 << 8 : 1 << 16;
    levelling by = {step->inputs[0]->white, count_slots(step, image, bins)};
    ht_reduce reduce = {.input = image,
                        .histogram = true,
                        .digest = accumulate,
                        .user = &by,
                        .entries = by.slots ? 2 * by.slots : bins};
    ht_measures measures;
    if (!ht_measure(step, reduce, &measures))
        return NULL;
    double *scales = ht_measures_table(step, &measures, 2, sizeof *scales);
    if (!scales)
        return NULL;
    for (int64_t i = 0; i < measures.count; i++) {
        const ht_summary *summary = measures.summaries[i];
        scales[2 * i] = summary->low;
        scales[2 * i + 1] = summary->step > 0 ? 1 / summary->step : 0;
    }
    ht_pass pass = {.name = "equalize",
                    .flags = HT_NEW_MEANING,
                    .defines = {{"BINS", bins}, {"SLOTS", by.slots}},
                    .tables = {ht_strides_table(&measures),
                               {"scales", HT_FLOAT64, 2 * measures.count, scales}}};
    return ht_digest_pass(step, pass, &measures, reduce.entries);
}

static const ht_param params[] = {HT_SCOPE_PARAM, {0}};

const ht_filter ht_equalize_filter = {
    .name = "equalize",
    .summary = "Equalise each band's histogram",
    .help = "A sample becomes white times the fraction of samples that are no larger, as in "
            "scikit-image's `equalize_hist`. Floats, and integers of over 16 bits, are counted in "
            "65,536 bins from the minimum to the maximum.",
    .params = params,
    .build = build,
};
