#include "gaussian.h"

#include <math.h>
#include <stdio.h>

/* The kernel has a case for each tap up to this radius. */
#define MOST_UNROLLED 16

static const char source[] = {
#include "kernels/common/separable.cl.inc"
};

ht_taps ht_gaussian_taps(ht_step *step, const char *param, double sigma, double truncate, int order)
{
    double reach = floor(truncate * sigma + 0.5);
    if (reach > HT_MAX_SEPARABLE_RADIUS) {
        step->refuse(step, param, "its radius would be %.0f, and the limit is %d; lower %s", reach,
                     HT_MAX_SEPARABLE_RADIUS, param);
        return (ht_taps){0};
    }
    int radius = (int)reach;
    double *weights = step->allocate(step, radius + 1, sizeof *weights), sum = 0;
    if (!weights)
        return (ht_taps){0};
    for (int i = 0; i <= radius; i++) {
        weights[i] = i ? exp(-0.5 * i * i / (sigma * sigma)) : 1;
        sum += i ? 2 * weights[i] : weights[i];
    }
    for (int i = 0; i <= radius; i++) {
        double slope = order ? i / (sigma * sigma) : 0;
        weights[i] *= (order == 0   ? 1
                       : order == 1 ? slope
                                    : slope * slope - 1 / (sigma * sigma)) /
                      sum;
    }
    return (ht_taps){radius, weights, order == 1};
}

static ht_image *along(ht_step *step, const ht_image *input, int axis, const ht_taps *taps,
                       ht_policy policy, unsigned flags)
{
    /* Several sums at once hide the time that each addition takes. Down the image they also share
     * what they read, and so they do across it where a work-item has one lane. */
    static const ht_size cpu_blocks[] = {{8, 1}, {1, 5}, {4, 1}, {4, 1}};
    static const ht_size gpu_blocks[] = {{8, 1}, {1, 16}, {1, 1}, {1, 1}};
    int radius = taps->radius;
    return step->pass(
        step,
        &(ht_pass){.name = axis == 0   ? "across"
                           : axis == 1 ? "down"
                                       : "through",
                   .source = source,
                   .policy = policy,
                   .flags = HT_LANES | flags,
                   .inputs = {input},
                   .halo = {axis == 0 ? radius : 0, axis == 1 ? radius : 0, axis == 2 ? radius : 0},
                   .halo_t = axis == 3 ? radius : 0,
                   .cpu_block = cpu_blocks[axis],
                   .gpu_block = gpu_blocks[axis],
                   .defines = {{"SHORT_RADIUS", radius <= MOST_UNROLLED ? radius : 0},
                               {"ODD", taps->odd},
                               {"IN_TIME", axis == 3}},
                   .constants = {{"radius", radius}},
                   .tables = {{"weights", HT_FLOAT64, radius + 1, taps->weights}}});
}

void ht_gaussian_taps_along(ht_step *step, const char *name, const double sigmas[HT_AXIS_COUNT],
                            double truncate, ht_taps taps[HT_AXIS_COUNT])
{
    const bool in_plane_only = !sigmas[HT_ALONG_Z] && !sigmas[HT_ALONG_T];
    for (int axis = 0; axis < HT_AXIS_COUNT; axis++) {
        char key[32];
        snprintf(key, sizeof key, "%s%s", name,
                 axis == HT_ALONG_Z   ? "_z"
                 : axis == HT_ALONG_T ? "_t"
                                      : "");
        bool wanted = sigmas[axis] > 0 || (axis <= HT_ALONG_Y && in_plane_only);
        taps[axis] = wanted ? ht_gaussian_taps(step, key, sigmas[axis], truncate, 0) : (ht_taps){0};
    }
}

ht_image *ht_separable(ht_step *step, const ht_image *input, const ht_taps taps[HT_AXIS_COUNT],
                       ht_policy policy, unsigned flags)
{
    /* t and z go first, so that the other passes run on no more planes than are wanted, and y next,
     * since it converts each of a file's integers only a few times. */
    int last = 0;
    while (last < HT_ALONG_T && !taps[last].weights)
        last++;
    ht_image *result = NULL;
    for (int axis = HT_ALONG_T; axis >= last; axis--)
        if (taps[axis].weights)
            input = result =
                along(step, input, axis, &taps[axis], policy, axis == last ? flags : HT_PARTIAL);
    return result;
}

ht_image *ht_gaussian(ht_step *step, const ht_image *input, const double sigmas[HT_AXIS_COUNT],
                      double truncate)
{
    ht_taps taps[HT_AXIS_COUNT];
    ht_gaussian_taps_along(step, "sigma", sigmas, truncate, taps);
    return ht_separable(step, input, taps, HT_AVERAGE, 0);
}
