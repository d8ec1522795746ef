#include "select.h"

#include <math.h>

#include "network.h"

#define MAX_WINDOW_SAMPLES (1 << 24)
/* Past this a network is slower than sorting, unless its samples are narrow integers. */
#define MAX_WIDE_NETWORK_SAMPLES 121

static const char sorted_source[] = {
#include "kernels/rank/sorted.cl.inc"
};
static const char network_source[] = {
#include "kernels/rank/network.cl.inc"
};

static int rank_among(int64_t count, double percentile)
{
    return (int)fmax(fmin((double)count - 1, floor((double)count * percentile / 100)), 0);
}

static bool is_narrow(const ht_image *input)
{
    return input->holds <= HT_INT16 && !input->may_be_invalid;
}

static ht_pass window_pass(ht_window window)
{
    return (ht_pass){.policy = HT_SKIP,
                     .flags = HT_SELECTS,
                     .halo = {window.radius, window.radius, window.radius_z},
                     .defines = {{"RADIUS", window.radius},
                                 {"RADIUS_Z", window.radius_z},
                                 {"DISK", window.disk},
                                 {"WINDOW_SAMPLES", (double)ht_window_samples(window)}}};
}

static bool check_size(ht_step *step, ht_window window)
{
    if (ht_window_samples(window) <= MAX_WINDOW_SAMPLES)
        return true;
    step->refuse(
        step, "radius_z",
        "its window would have %.0f samples, and the limit is %d; lower radius or radius_z",
        (double)ht_window_samples(window), MAX_WINDOW_SAMPLES);
    return false;
}

static bool add_rank_tables(ht_step *step, ht_pass *pass, ht_window window, double percentile)
{
    int64_t samples = ht_window_samples(window);
    int side = 2 * window.radius + 1;
    int32_t *reaches = step->allocate(step, side, sizeof *reaches);
    int32_t *ranks = step->allocate(step, samples + 1, sizeof *ranks);
    if (!reaches || !ranks)
        return false;
    for (int i = 0; i < side; i++)
        reaches[i] = ht_window_reach(window, i - window.radius);
    for (int64_t count = 0; count <= samples; count++)
        ranks[count] = rank_among(count, percentile);
    pass->tables[0] = (ht_table){"reaches", HT_INT32, side, reaches};
    pass->tables[1] = (ht_table){"ranks", HT_INT32, samples + 1, ranks};
    return true;
}

/* A larger block sorts each sample fewer times, but has more samples outside each window. */
static const ht_image *by_sorting(ht_step *step, ht_pass *pass, ht_window window, const char *name)
{
    int side = window.radius <= 40 ? 64 : window.radius <= 120 ? 128 : 256;
    int64_t span = side + 2 * window.radius, pixels = (int64_t)side * side;
    int64_t items = span * span * (2 * window.radius_z + 1) + 64;
    /* Two copies of each item, and its level. Samples that are not narrow may be doubles. */
    int64_t item_bytes = 2 * (is_narrow(step->inputs[0]) ? 8 : 16) + 4;
    pass->name = name;
    pass->source = sorted_source;
    pass->kind = HT_RAW;
    pass->cpu_block = pass->gpu_block = (ht_size){side, side};
    pass->group = (ht_size){side, 1};
    pass->scratch = (items * item_bytes + pixels - 1) / pixels;
    return step->pass(step, pass);
}

static const ht_image *by_network(ht_step *step, ht_pass *pass, ht_window window, double percentile)
{
    int64_t samples = ht_window_samples(window);
    /* More rows share more work, but take longer to build. */
    int rows = samples <= 49 ? 8 : 4;
    pass->source =
        ht_network_source(step, network_source, window, rank_among(samples, percentile), rows);
    pass->flags |= HT_LANES;
    pass->cpu_block = pass->gpu_block = (ht_size){1, rows};
    return step->pass(step, pass);
}

const ht_image *ht_select_rank(ht_step *step, ht_window window, double percentile)
{
    int64_t samples = ht_window_samples(window);
    ht_pass pass = window_pass(window);
    if (samples == 1)
        return step->inputs[0];
    if (!check_size(step, window) || !add_rank_tables(step, &pass, window, percentile))
        return NULL;
    int largest = is_narrow(step->inputs[0]) ? HT_MAX_NETWORK_SAMPLES : MAX_WIDE_NETWORK_SAMPLES;
    return samples <= largest ? by_network(step, &pass, window, percentile)
                              : by_sorting(step, &pass, window, "rank");
}

const ht_image *ht_select_majority(ht_step *step, int radius, int radius_z)
{
    ht_window window = {radius, radius_z, false};
    ht_pass pass = window_pass(window);
    if (!radius && !radius_z)
        return step->inputs[0];
    return check_size(step, window) ? by_sorting(step, &pass, window, "majority") : NULL;
}
