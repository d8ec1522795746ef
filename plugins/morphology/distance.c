#include "distance.h"

#include <math.h>

/* Squares of distances up to this are exact in float32. */
#define MAX_DISTANCE 4096
#define TAPS_EACH_WAY 4

static const char source[] = {
#include "kernels/morphology/distance.cl.inc"
};

/* Beyond the edge lies no background, and a repeated edge has none that is nearer. */
static const ht_image *add_pass(ht_step *step, ht_pass pass)
{
    pass.source = source;
    pass.policy = HT_OWN;
    pass.flags |= HT_LANES;
    pass.border = HT_BORDER_NEAREST;
    return step->pass(step, &pass);
}

/* The distance to the background in each sample's own column, or infinity if it is past `radius`.
 */
static const ht_image *down_columns(ht_step *step, int radius)
{
    const ht_image *result = add_pass(step, (ht_pass){.name = "seed"});
    for (int known = 0; known < radius;) {
        int stride = known + 1, reach = (int)fmin(radius - known, TAPS_EACH_WAY * stride);
        result = add_pass(step, (ht_pass){.name = "down",
                                          .inputs = {result},
                                          .halo = {.y = reach},
                                          .cpu_block = {4, 1},
                                          .defines = {{"STRIDE", stride}, {"REACH", reach}}});
        known += reach;
    }
    return result;
}

static const ht_image *build(ht_step *step)
{
    step->declare(step, HT_ANY_ORIENTATION);
    const ht_image *input = step->inputs[0];
    double limit = step->arg(step, "max")->number;
    const ht_image *columns = down_columns(step, (int)fmin(limit, (double)input->height));
    int radius = (int)fmin(limit, (double)input->width);
    const ht_image *squares = add_pass(step, (ht_pass){.name = "across",
                                                       .inputs = {columns},
                                                       .halo = {.x = radius},
                                                       .cpu_block = {4, 1},
                                                       .defines = {{"RADIUS", radius}}});
    return add_pass(step, (ht_pass){.name = "root",
                                    .flags = HT_NEW_MEANING | HT_KEEP_ALPHA,
                                    .inputs = {input, squares},
                                    .constants = {{"limit", limit}},
                                    .type = HT_FLOAT32});
}

static const ht_param params[] = {
    {.name = "max", .max = MAX_DISTANCE, .help = "what larger distances become, in pixels"},
    {0},
};

const ht_filter ht_distance_filter = {
    .name = "distance",
    .summary = "The distance to the nearest zero, in pixels, as float32",
    .help = "Up to `max`, it matches SciPy's `distance_transform_edt` on each plane. Neither an "
            "invalid sample nor the outside of the image counts as a zero.",
    .params = params,
    .build = build,
};
