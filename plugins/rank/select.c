#include "select.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "network.h"

#define MAX_WINDOW_SAMPLES (1 << 24)
/* Past this a network is slower than sorting, unless its samples are narrow integers. */
#define MAX_WIDE_NETWORK_SAMPLES 121
/* The outputs of a network share nothing along z or t, so there a running window wins sooner. */
#define MAX_LINE_NETWORK_SAMPLES 31
/* The place of a sorted sample has 11 bits for its plane. */
#define MAX_SORTED_PLANES 2047
/* Histograms start anew in each row of a block. They need less scratch memory than sorting does. */
#define HISTOGRAM_BLOCK_WIDTH 256

static const char sorted_source[] = {
#include "kernels/rank/sorted.cl.inc"
};
static const char keys_source[] = {
#include "kernels/rank/keys.cl.inc"
};
static const char histogram_source[] = {
#include "kernels/rank/histogram.cl.inc"
};
static const char running_source[] = {
#include "kernels/rank/running.cl.inc"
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

enum { WINDOW_DEFINES = 7 };

static ht_pass window_pass(ht_window window)
{
    const int *radii = window.radii;
    return (ht_pass){.policy = HT_SKIP,
                     .flags = HT_SELECTS,
                     .halo = {radii[0], radii[1], radii[2]},
                     .halo_t = radii[3],
                     .defines = {{"RADIUS_X", radii[0]},
                                 {"RADIUS_Y", radii[1]},
                                 {"RADIUS_Z", radii[2]},
                                 {"RADIUS_T", radii[3]},
                                 {"PLANES", (double)ht_window_planes(window)},
                                 {"DISK", window.disk},
                                 {"WINDOW_SAMPLES", (double)ht_window_samples(window)}}};
}

static bool check_size(ht_step *step, ht_window window)
{
    const char *param = window.radii[HT_ALONG_T] ? "radius_t" : "radius_z";
    if (ht_window_samples(window) > MAX_WINDOW_SAMPLES)
        return step->refuse(
            step, param,
            "its window would have %.0f samples, and the limit is %d; lower radius or %s",
            (double)ht_window_samples(window), MAX_WINDOW_SAMPLES, param);
    return ht_window_planes(window) <= MAX_SORTED_PLANES ||
           step->refuse(step, param,
                        "its window would span %.0f planes, and the limit is %d; lower %s",
                        (double)ht_window_planes(window), MAX_SORTED_PLANES, param);
}

static bool add_rank_tables(ht_step *step, ht_pass *pass, ht_window window, double percentile)
{
    int64_t samples = ht_window_samples(window);
    int sides = 2 * (window.radii[HT_ALONG_X] + window.radii[HT_ALONG_Y] + 1), count = 0;
    int32_t *reaches = step->allocate(step, sides, sizeof *reaches);
    int32_t *ranks = step->allocate(step, samples + 1, sizeof *ranks);
    if (!reaches || !ranks)
        return false;
    for (int axis = HT_ALONG_X; axis <= HT_ALONG_Y; axis++)
        for (int offset = -window.radii[axis]; offset <= window.radii[axis]; offset++)
            reaches[count++] = ht_window_reach(window, !axis, offset);
    for (int64_t valid = 0; valid <= samples; valid++)
        ranks[valid] = rank_among(valid, percentile);
    pass->tables[0] = (ht_table){"reaches", HT_INT32, sides, reaches};
    pass->tables[1] = (ht_table){"ranks", HT_INT32, samples + 1, ranks};
    return true;
}

static const char *join(ht_step *step, const char *first, const char *second)
{
    if (!first || !second)
        return NULL;
    size_t length = strlen(first) + strlen(second) + 1;
    char *both = step->allocate(step, (int64_t)length, 1);
    if (both)
        snprintf(both, length, "%s%s", first, second);
    return both;
}

/* Whether a CPU may count the samples in place of sorting them. The counts have 15 bits. */
static bool fits_histogram(const ht_image *input, ht_window window)
{
    return input->holds <= HT_INT8 && !input->may_be_invalid && !window.disk &&
           ht_window_planes(window) == 1 && ht_window_samples(window) <= INT16_MAX;
}

/* A larger block sorts each sample fewer times, but has more samples outside each window. With
 * `counts`, a CPU keeps histograms instead. */
static const ht_image *by_sorting(ht_step *step, ht_pass *pass, ht_window window, const char *name,
                                  bool counts)
{
    const int *radii = window.radii, radius = (int)fmax(radii[0], radii[1]);
    int side = radius <= 40 ? 64 : radius <= 120 ? 128 : 256;
    int64_t pixels = (int64_t)side * side;
    int64_t items = ht_window_planes(window) * (side + 2 * radii[0]) * (side + 2 * radii[1]) + 64;
    /* Two copies of each item, and its level. Samples that are not narrow may be doubles. */
    int64_t item_bytes = 2 * (is_narrow(step->inputs[0]) ? 8 : 16) + 4;
    pass->name = name;
    pass->source = join(step, keys_source, join(step, histogram_source, sorted_source));
    pass->kind = HT_RAW;
    pass->cpu_block = pass->gpu_block = (ht_size){side, side};
    pass->group = (ht_size){side, 1};
    pass->defines[WINDOW_DEFINES] = (ht_named){"FITS_HISTOGRAM", counts};
    if (counts)
        pass->cpu_block.x = HISTOGRAM_BLOCK_WIDTH;
    pass->scratch = (items * item_bytes + pixels - 1) / pixels;
    return step->pass(step, pass);
}

/* The axis, z or t, along which the whole window lies, or -1. */
static int axis_of_line(ht_window window)
{
    for (int axis = HT_ALONG_Z; axis <= HT_ALONG_T; axis++)
        if (2 * window.radii[axis] + 1 == ht_window_samples(window))
            return axis;
    return -1;
}

static const ht_image *by_running(ht_step *step, ht_pass *pass, ht_window window, int axis)
{
    memset(pass->defines, 0, sizeof pass->defines);
    pass->defines[0] = (ht_named){"IN_TIME", axis == HT_ALONG_T};
    pass->constants[0] = (ht_named){"radius", window.radii[axis]};
    pass->name = "running";
    pass->source = join(step, keys_source, running_source);
    pass->flags |= HT_LANES | (axis == HT_ALONG_T ? HT_RUNS_T : HT_RUNS_Z);
    /* A sample, its key, two indices and a bit. */
    pass->scratch = (is_narrow(step->inputs[0]) ? 2 + 4 : 8 + 8) + 2 * 4 + 1;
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
    const int line = samples > MAX_LINE_NETWORK_SAMPLES ? axis_of_line(window) : -1;
    if ((line < 0 && !check_size(step, window)) ||
        !add_rank_tables(step, &pass, window, percentile))
        return NULL;
    if (line >= 0)
        return by_running(step, &pass, window, line);
    int largest = is_narrow(step->inputs[0]) ? HT_MAX_NETWORK_SAMPLES : MAX_WIDE_NETWORK_SAMPLES;
    return samples <= largest
               ? by_network(step, &pass, window, percentile)
               : by_sorting(step, &pass, window, "rank", fits_histogram(step->inputs[0], window));
}

const ht_image *ht_select_majority(ht_step *step, ht_window window)
{
    ht_pass pass = window_pass(window);
    if (ht_window_samples(window) == 1)
        return step->inputs[0];
    return check_size(step, window) ? by_sorting(step, &pass, window, "majority", false) : NULL;
}
