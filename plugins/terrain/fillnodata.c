#include "terrain.h"

static const char source[] = {
#include "kernels/terrain/fillnodata.cl.inc"
};

static const ht_image *build(ht_step *step)
{
    step->declare(step, HT_ANY_ORIENTATION | HT_ANY_SCALE);
    const ht_image *input = step->inputs[0];
    int radius = (int)step->arg(step, "radius")->number,
        rows = (int)step->arg(step, "radius")->number_y;
    if (!input->may_be_invalid)
        return input;
    if (input->classes)
        return step->refuse(step, NULL,
                            "%s is a map of classes, and it would fill holes with classes that do "
                            "not exist; use `majority`, or set palette = rgb in [source]",
                            step->input_names[0]);
    if (input->angles)
        return step->refuse(
            step, NULL,
            "%s holds directions, and the mean of 1 and 359 degrees is not 180; "
            "fill the heights first, or put `cast type=float32` first to take them as numbers",
            step->input_names[0]);
    const ht_image *columns = step->pass(step, &(ht_pass){.name = "columns",
                                                          .policy = HT_OWN,
                                                          .flags = HT_LANES,
                                                          .halo = {0, rows},
                                                          .border = HT_BORDER_INVALID,
                                                          .cpu_block = {1, 16},
                                                          .gpu_block = {1, 8},
                                                          .constants = {{"radius", rows}},
                                                          .bands = 4 * input->bands});
    return step->pass(
        step, &(ht_pass){.name = "quadrants",
                         .policy = HT_OWN,
                         .flags = HT_LANES,
                         .inputs = {input, columns},
                         .halo = {radius, 0},
                         .border = HT_BORDER_INVALID,
                         .constants = {{"radius", radius}, {"aspect", (double)radius / rows}},
                         .bands = input->bands});
}

static const ht_param params[] = {
    {.name = "radius",
     .quantity = HT_LENGTH,
     .kind = HT_INTEGER,
     .preset = "100",
     .min = 1,
     .max = 2048,
     .help = "how far to look for valid samples, in pixels"},
    {0},
};

const ht_filter ht_fillnodata_filter = {
    .name = "fillnodata",
    .summary = "Fill holes from the valid samples around them",
    .help = "An invalid sample becomes the mean of the nearest valid one in each quadrant, "
            "weighted by inverse distance. It stays invalid if none is within the radius. Each "
            "band is filled alone. It matches `gdal_fillnodata` without smoothing, except in the "
            "last column and where two samples are equally near.",
    .params = params,
    .source = source,
    .build = build,
};
