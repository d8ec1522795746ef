/* The costs were measured on a CPU with AVX2, where pocketfft takes a plane there and back in 5 ns
 * a sample. A GPU gains at about the same size of window, but must first build VkFFT's kernels. */
#include "plan/stages/fourier.h"

#include "plan/tiles/layout.h"

#define TAP_COST 0.12
#define TRANSFORM_COST 20.0
#define PLANE_COST 0.12 /* for each plane of the window */
/* Transforms also take in a tile's halo, and are padded to a side that suits them. */
#define PADDING 1.5
#define LEAST_GPU_TAPS 5e10 /* in the whole image */
#define MOST_BATCH 16

static bool has_library(const ht_style *style)
{
    bool on_host = false, on_device = false;
#ifdef HAVE_POCKETFFT
    on_host = true;
#endif
#ifdef HAVE_VKFFT
    on_device = true;
#endif
    return style->serial ? on_host : on_device;
}

double ht_direct_cost(const ht_node *node)
{
    return TAP_COST * node->weighed_taps;
}

double ht_fourier_cost(const ht_pass *pass)
{
    return TRANSFORM_COST + PLANE_COST * (2 * pass->halo.z + 1);
}

bool ht_takes_fourier(const ht_node *node, const ht_style *style)
{
    const ht_pass *pass = &node->pass;
    if (!pass->weights || pass->scratch || pass->flags & HT_PARTIAL || !has_library(style))
        return false;
    const ht_region whole = ht_region_of(&node->image);
    return ht_direct_cost(node) > PADDING * ht_fourier_cost(pass) &&
           (!style->profile->gpu ||
            node->weighed_taps * (double)ht_region_samples(&whole) > LEAST_GPU_TAPS);
}

/* The least multiple of 8 that is as large, and has no prime factor above 5. */
static int64_t good_side(int64_t least)
{
    int64_t best = INT64_MAX;
    for (int64_t fives = 8; fives < 8 * least; fives *= 5)
        for (int64_t threes = fives; threes < 8 * least; threes *= 3) {
            int64_t side = threes;
            while (side < least)
                side *= 2;
            best = MIN(best, side);
        }
    return MIN(best, MAX(8 * least, 8));
}

ht_fourier_place ht_fourier_shape(const ht_pass *pass, ht_type work, const ht_style *style,
                                  const int64_t made[HT_GRID_AXES])
{
    const int64_t taps = 2 * (int64_t)pass->halo.z + 1, planes = made[HT_Z] + taps - 1;
    ht_fourier_place shape = {.width = good_side(made[HT_X] + 2 * (int64_t)pass->halo.x),
                              .height = good_side(made[HT_Y] + 2 * (int64_t)pass->halo.y),
                              .batch = style->serial ? 1 : MIN(planes, MOST_BATCH)};
    shape.plane_bytes =
        MIN(ht_product((shape.width + 2) * ht_facts(work)->bytes, shape.height), INT32_MAX);
    /* With an odd number of cache lines in a plane, a sum along z spreads over all the cache's
     * sets. */
    if (style->serial)
        shape.plane_bytes = (ht_ceil_div(shape.plane_bytes, HT_ALIGNMENT) | 1) * HT_ALIGNMENT;
    shape.work_bytes = MIN(ht_round_up(planes, shape.batch) * shape.plane_bytes, INT32_MAX);
    shape.set_bytes = MIN(ht_round_up(taps, shape.batch) * shape.plane_bytes, INT32_MAX);
    return shape;
}
