/* The filter `bleach`, which scales each frame of a time series by a factor from its mean. */
#include <math.h>

#include "../common/window.h"
#include "decay.h"
#include "statistics.h"
#include "tone.h"

enum { RATIO, EXPONENTIAL };

/* One band's mean in each frame, over all its slices, or NaN where no sample is valid. */
static void find_means(const ht_statistics *all, const ht_image *image, int band, double *means)
{
    for (int64_t t = 0; t < image->frames; t++) {
        double sum = 0, count = 0;
        for (int64_t plane = t * image->depth; plane < (t + 1) * image->depth; plane++) {
            const ht_summary *summary = all->summaries[plane * all->bands + band];
            sum += summary->mean * (double)summary->count;
            count += (double)summary->count;
        }
        means[t] = count > 0 ? sum / count : NAN;
    }
}

/* The tables hold the frames of one band after those of the band before. */
typedef struct correction {
    int64_t frames;
    double *means, *factors;
    double *half_lives; /* for each band, in frames */
    int64_t dark;       /* how many means are not above the background */
} correction;

static void correct_band(correction *self, int band, int method, double background)
{
    const double *means = self->means + band * self->frames;
    double *factors = self->factors + band * self->frames, target = NAN;
    for (int64_t t = 0; t < self->frames; t++) {
        self->dark += means[t] <= background;
        factors[t] = means[t] > background && isfinite(means[t]) ? means[t] - background : NAN;
    }
    if (method == EXPONENTIAL)
        self->half_lives[band] = M_LN2 / ht_fit_decay(factors, self->frames);
    for (int64_t t = 0; t < self->frames; t++) {
        target = target > 0 ? target : factors[t];
        factors[t] = factors[t] > 0 ? target / factors[t] : 1;
    }
}

static bool report(ht_step *step, const correction *self, int method)
{
    const ht_image *image = step->inputs[0];
    const int colours = image->bands - (image->alpha == image->bands - 1);
    step->chose(step, "factor", self->factors, colours * self->frames);
    if (method == EXPONENTIAL)
        step->chose(step, "half_life", self->half_lives, colours);
    if (self->dark)
        step->warn(step,
                   "in %lld frames or channels the mean is not above the background, so they say "
                   "nothing of the bleaching; check `background`",
                   (long long)self->dark);
    for (int64_t t = 0; t < self->frames; t++)
        for (int band = 0; band < colours; band++) {
            const int64_t at = band * self->frames + t;
            const double row[] = {(double)t, band + 1, self->means[at], self->factors[at]};
            if (!step->rows(step, "t, channel, mean, factor", row, 1))
                return false;
        }
    return true;
}

static const ht_image *build(ht_step *step)
{
    step->declare(step, HT_ANY_ORIENTATION | HT_MIXES_VALUES);
    const ht_image *image = step->inputs[0];
    const int method = (int)step->arg(step, "method")->number;
    const double *backgrounds = ht_band_numbers(step, "background");
    if (!ht_require_frames(step) || !backgrounds)
        return NULL;
    if (method == EXPONENTIAL && image->frames < HT_LEAST_DECAY_POINTS)
        return step->refuse(step, "method", "a curve needs %d frames or more; use method = ratio",
                            HT_LEAST_DECAY_POINTS);
    const int64_t count = image->frames * image->bands;
    correction own = {image->frames, step->allocate(step, count, sizeof *own.means),
                      step->allocate(step, count, sizeof *own.factors),
                      .half_lives = step->allocate(step, image->bands, sizeof *own.half_lives)};
    const ht_image *straight = ht_straight_input(step);
    const ht_statistics *all =
        straight ? step->gather(step, &(ht_reduce){.input = straight, .per_plane = true}) : NULL;
    if (!all)
        return NULL;
    ht_warn_of_unmarked_nodata(step, all);
    for (int band = 0; band < image->bands; band++) {
        find_means(all, image, band, own.means + band * image->frames);
        correct_band(&own, band, method, band == image->alpha ? -1 : backgrounds[band]);
    }
    if (!report(step, &own, method))
        return NULL;
    return ht_tone_pass(
        step, (ht_pass){.name = "bleach",
                        .flags = HT_WIDENS,
                        .tables = {{"frames", HT_INT32, 1, &(int32_t){(int32_t)image->frames}},
                                   {"factors", HT_FLOAT64, count, own.factors},
                                   {"backgrounds", HT_FLOAT64, image->bands, backgrounds}}});
}

static const ht_param params[] = {
    {.name = "method",
     .kind = HT_CHOICE,
     .preset = "ratio",
     .choices = "ratio, exponential",
     .help = "whether the factors come from the means themselves, or from a curve through them"},
    {.name = "background",
     .kind = HT_LIST,
     .preset = "0",
     .help = "the level that does not bleach, such as the camera's offset; one, or one for each "
             "band"},
    {0},
};

const ht_filter ht_bleach_filter = {
    .name = "bleach",
    .summary = "Undo the fading of a time series",
    .help = "A sample becomes `background + (sample - background) * factor`, with a factor for "
            "each frame and channel. `ratio` gives every frame the mean of the first, and so also "
            "removes real changes of the whole frame. `exponential` fits `a * exp(-b * t) + c` to "
            "the means, and removes only that. The result is widened to floats, unless it is a "
            "colour picture.\n\nA table with `by = step` gets the columns `t`, `channel`, `mean` "
            "and `factor`. A report lists the factors channel by channel, and the curve's "
            "`half_life` in frames.",
    .params = params,
    .build = build,
};
