#include <math.h>

#include "../common/classes.h"
#include "statistics.h"
#include "tone.h"

enum { OTSU, TRIANGLE, LI };
enum { TRIANGLE_BINS = 256, MAX_ITERATIONS = 1000 };

/* The bins from the first to the last that is not empty: two or more. Methods return a position
 * in them, counted from the centre of the first. */
typedef struct bins {
    const uint64_t *counts;
    int size;
} bins;

typedef struct moments {
    double count, sum;
} moments;

static moments moments_below(bins of, int end)
{
    moments below = {0};
    for (int bin = 0; bin < end; bin++) {
        below.count += (double)of.counts[bin];
        below.sum += (double)of.counts[bin] * bin;
    }
    return below;
}

/* The split with the most variance between its two sides. */
static double otsu(bins of)
{
    moments all = moments_below(of, of.size), below = {0};
    double most = -1, best = 0;
    for (int bin = 0; bin + 1 < of.size; bin++) {
        below.count += (double)of.counts[bin];
        below.sum += (double)of.counts[bin] * bin;
        double above = all.count - below.count;
        double gap = below.sum / below.count - (all.sum - below.sum) / above;
        double variance = below.count * above * gap * gap;
        if (variance > most) {
            most = variance;
            best = bin;
        }
    }
    return best;
}

/* The bin that lies farthest below the line from the peak to the end of the longer tail. */
static double triangle(bins of)
{
    int peak = 0;
    for (int bin = 1; bin < of.size; bin++)
        peak = of.counts[bin] > of.counts[peak] ? bin : peak;
    bool upper = peak < of.size - 1 - peak;
    int width = upper ? of.size - 1 - peak : peak, best = 0;
    double most = -INFINITY;
    for (int along = 0; along < width; along++) {
        int bin = upper ? of.size - 1 - along : along;
        double gap = (double)of.counts[peak] * along - (double)of.counts[bin] * width;
        if (gap > most) {
            most = gap;
            best = bin;
        }
    }
    return best;
}

/* The method follows the histogram's outline, which fine bins would make ragged. */
static double coarse_triangle(bins of)
{
    uint64_t counts[TRIANGLE_BINS] = {0};
    for (int bin = 0; bin < of.size; bin++)
        counts[(int64_t)bin * TRIANGLE_BINS / of.size] += of.counts[bin];
    return (triangle((bins){counts, TRIANGLE_BINS}) + 0.5) * of.size / TRIANGLE_BINS - 0.5;
}

/* Li and Tam's iteration towards the least cross-entropy. */
static double li(bins of)
{
    moments all = moments_below(of, of.size);
    double next = all.sum / all.count, level = -1;
    for (int i = 0; i < MAX_ITERATIONS && fabs(next - level) > 0.5; i++) {
        level = next;
        moments below = moments_below(of, (int)fmin(level + 1, of.size - 1));
        double back = below.sum / below.count;
        double fore = (all.sum - below.sum) / (all.count - below.count);
        if (back == 0)
            break;
        next = (back - fore) / (log(back) - log(fore));
    }
    return next;
}

static double choose_level(const ht_summary *summary, int method, bool exact)
{
    bins of = {summary->histogram, summary->bins};
    while (of.size && !of.counts[of.size - 1])
        of.size--;
    for (; of.size && !*of.counts; of.size--)
        of.counts++;
    if (of.size < 2)
        return summary->max;
    double position = method == OTSU ? otsu(of)
                      : method == LI ? li(of)
                      : exact        ? triangle(of)
                                     : coarse_triangle(of);
    return summary->min + (position + (exact ? 0 : 0.5)) * summary->step;
}

static double *given_levels(ht_step *step, ht_measures *measures)
{
    int bands = step->inputs[0]->bands;
    *measures = (ht_measures){.count = bands, .strides = {0, 0, bands > 1}};
    return ht_band_numbers(step, "value");
}

typedef struct choosing {
    int method;
    bool exact;
    double *levels;
} choosing;

static void digest(void *user, const ht_statistics *part, int64_t at, int64_t index, float *entries)
{
    (void)entries;
    const choosing *by = user;
    by->levels[index] = choose_level(part->summaries[at], by->method, by->exact);
}

static double *measured_levels(ht_step *step, ht_measures *measures)
{
    const ht_image *image = step->inputs[0];
    choosing by = {(int)step->arg(step, "method")->number, ht_has_exact_histogram(image),
                   step->allocate(step, ht_count_summaries(step, image), sizeof *by.levels)};
    ht_reduce reduce = {.histogram = true, .digest = digest, .user = &by};
    return by.levels && ht_measure(step, reduce, measures) ? by.levels : NULL;
}

static const ht_image *build(ht_step *step)
{
    bool given = step->arg(step, "value")->given;
    step->declare(step, HT_ANY_ORIENTATION | (given ? 0 : HT_ANY_SCALE));
    if (given && step->arg(step, "method")->given)
        return step->refuse(step, "method", "give a value or a method, not both");
    ht_measures measures;
    double *levels = given ? given_levels(step, &measures) : measured_levels(step, &measures);
    if (!levels)
        return NULL;
    /* As a float32, a level just below an integer would round up to it. */
    for (int64_t i = 0; ht_type_span(step->inputs[0]->holds).integers && i < measures.count; i++)
        levels[i] = floor(levels[i]);
    if (!given)
        ht_choose_levels(step, "value", &measures, levels, 1);
    ht_image *result =
        ht_tone_pass(step, (ht_pass){.name = "threshold",
                                     .flags = HT_NEW_MEANING,
                                     .type = HT_UINT8,
                                     .holds = HT_UINT8,
                                     .tables = {ht_strides_table(&measures),
                                                {"levels", HT_FLOAT64, measures.count, levels}}});
    return ht_mark_as_mask(result);
}

static const ht_param params[] = {
    {.name = "value",
     .kind = HT_LIST,
     .optional = true,
     .help = "the threshold in the image's units, or one for each band"},
    {.name = "method",
     .kind = HT_CHOICE,
     .preset = "otsu",
     .choices = "otsu, triangle, li",
     .help = "how to find each band's threshold, if there is no value"},
    HT_SCOPE_PARAM,
    {0},
};

const ht_filter ht_threshold_filter = {
    .name = "threshold",
    .summary = "255 strictly above a threshold and 0 elsewhere, as uint8",
    .help = "The methods match scikit-image's `threshold_otsu`, `threshold_triangle` and "
            "`threshold_li`. Integers of up to 16 bits have a bin for each value. Other samples "
            "have 65,536 bins from the minimum to the maximum, or 256 for `triangle`.",
    .params = params,
    .build = build,
};
