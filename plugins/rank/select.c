#include "select.h"

#include <math.h>

#include "network.h"

static const char network_source[] = {
#include "kernels/rank/network.cl.inc"
};

static int rank_among(int64_t count, double percentile)
{
    return (int)fmax(fmin((double)count - 1, floor((double)count * percentile / 100)), 0);
}

/* What every way of selecting has in common. */
static bool describe_pass(ht_step *step, ht_window window, double percentile, ht_pass *pass)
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
    *pass = (ht_pass){
        .policy = HT_SKIP,
        .flags = HT_SELECTS,
        .halo = {window.radius, window.radius, window.radius_z},
        .defines = {{"RADIUS", window.radius},
                    {"RADIUS_Z", window.radius_z},
                    {"DISK", window.disk}},
        .tables = {{"reaches", HT_INT32, side, reaches}, {"ranks", HT_INT32, samples + 1, ranks}}};
    return true;
}

const ht_image *ht_select_rank(ht_step *step, ht_window window, double percentile)
{
    int64_t samples = ht_window_samples(window);
    ht_pass pass;
    if (samples == 1)
        return step->inputs[0];
    if (samples > HT_MAX_NETWORK_SAMPLES)
        return step->refuse(step, "radius", "its window has over %d samples; lower radius",
                            HT_MAX_NETWORK_SAMPLES);
    if (!describe_pass(step, window, percentile, &pass))
        return NULL;
    /* More rows share more work, but take longer to build. */
    int rows = samples <= 49 ? 8 : 4;
    pass.source =
        ht_network_source(step, network_source, window, rank_among(samples, percentile), rows);
    pass.flags |= HT_LANES;
    pass.cpu_block = pass.gpu_block = (ht_size){1, rows};
    return step->pass(step, &pass);
}
