#include <math.h>

#include "../common/classes.h"
#include "select.h"

#define LEFT_OUT "\n\nInvalid samples are left out, and alpha is filtered like any band."

static const char outliers_source[] = {
#include "kernels/rank/outliers.cl.inc"
};

static const ht_image *build_median(ht_step *step)
{
    step->declare(step, HT_ANY_ORIENTATION | HT_ANY_SCALE);
    return ht_select_rank(step, ht_window_of(step), 50);
}

static const ht_filter median = {
    .name = "median",
    .summary = "The median of a window",
    .help = "It matches SciPy's `median_filter`. Of an even number of samples it takes the upper "
            "middle one." LEFT_OUT,
    .params = (const ht_param[]){HT_WINDOW_PARAMS(HT_MAX_RANK_RADIUS), {0}},
    .build = build_median,
};

static const ht_image *build_rank(ht_step *step)
{
    step->declare(step, HT_ANY_ORIENTATION | HT_ANY_SCALE);
    return ht_select_rank(step, ht_window_of(step), step->arg(step, "percentile")->number);
}

static const ht_filter rank = {
    .name = "rank",
    .summary = "A percentile of a window",
    .help = "Of n sorted samples it takes the one at index `min(n - 1, floor(n * percentile / "
            "100))`, as SciPy's `percentile_filter` does. A window along z alone or t alone, as "
            "for the baseline of a calcium recording, costs about the same at any length." LEFT_OUT,
    .params = (const ht_param[]){HT_WINDOW_PARAMS(HT_MAX_RANK_RADIUS),
                                 {.name = "percentile",
                                  .max = 100,
                                  .help = "in percent: 0 is the minimum and 100 the maximum"},
                                 {0}},
    .build = build_rank,
};

static const ht_image *build_outliers(ht_step *step)
{
    step->declare(step, HT_ANY_ORIENTATION);
    enum { BOTH, BRIGHT, DARK };
    const ht_image *input = step->inputs[0], *middle = ht_select_rank(step, ht_window_of(step), 50);
    double threshold = step->arg(step, "threshold")->number;
    int polarity = (int)step->arg(step, "polarity")->number;
    if (!middle)
        return NULL;
    ht_image *result = step->pass(
        step, &(ht_pass){.source = outliers_source,
                         .policy = HT_OWN,
                         .flags = HT_LANES,
                         .inputs = {input, middle},
                         .constants = {{"brighter", polarity == DARK ? INFINITY : threshold},
                                       {"darker", polarity == BRIGHT ? INFINITY : threshold}},
                         .holds = input->holds});
    return ht_keep_classes(result, input);
}

static const ht_filter outliers = {
    .name = "outliers",
    .summary = "Replace hot and dead pixels by the median around them",
    .help = "A sample that differs from the median of its window by more than the threshold "
            "becomes that median, as in ImageJ's Remove Outliers." LEFT_OUT,
    .params = (const ht_param[]){HT_WINDOW_PARAMS(HT_MAX_RANK_RADIUS),
                                 {.name = "threshold",
                                  .max = INFINITY,
                                  .help = "the largest difference to keep, in the image's units"},
                                 {.name = "polarity",
                                  .kind = HT_CHOICE,
                                  .preset = "both",
                                  .choices = "both, bright, dark",
                                  .help = "which outliers to replace"},
                                 {0}},
    .build = build_outliers,
};

static const ht_image *build_majority(ht_step *step)
{
    step->declare(step, HT_ANY_ORIENTATION | HT_ANY_SCALE);
    const ht_image *input = step->inputs[0];
    const ht_image *result = ht_select_majority(step, ht_box_of(step, "radius", true));
    /* Whoever takes a majority has classes, unless the input is known to be a mask. */
    if (result && result != input && !input->categorical)
        ((ht_image *)result)->classes = ((ht_image *)result)->categorical = true;
    return result;
}

static const ht_filter majority = {
    .name = "majority",
    .summary = "The most frequent value in a square window, to clean up labels",
    .help = "A tie goes to the lowest value, as in scikit-image's `rank.majority`, but the border "
            "rule applies at the image's edge." LEFT_OUT,
    .params = (const ht_param[]){HT_RADIUS_PARAM(HT_MAX_RANK_RADIUS), HT_STACK_RADIUS_PARAMS, {0}},
    .build = build_majority,
};

HT_PLUGIN(&median, &rank, &outliers, &majority);
