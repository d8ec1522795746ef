#include "box.h"
#include "smooth.h"

static const ht_image *build(ht_step *step)
{
    bool disk = step->arg(step, "shape")->number != 0;
    return (disk ? ht_disk_mean : ht_square_mean)(step, step->inputs[0],
                                                  (int)step->arg(step, "radius")->number,
                                                  (int)step->arg(step, "radius_z")->number);
}

static const ht_param params[] = {
    {.name = "radius",
     .kind = HT_INTEGER,
     .max = HT_MAX_BOX_RADIUS,
     .help = "of the window, in pixels"},
    {.name = "shape",
     .kind = HT_CHOICE,
     .preset = "square",
     .choices = "square, disk",
     .help = "of the window"},
    {.name = "radius_z",
     .kind = HT_INTEGER,
     .preset = "0",
     .max = HT_MAX_BOX_RADIUS,
     .help = "the same along z, in planes"},
    {0},
};

const ht_filter ht_mean_filter = {
    .name = "mean",
    .summary = "The mean of a window: box blur",
    .help = "A square is as SciPy's uniform_filter, and costs about the same at any radius. A disk "
            "costs in proportion to its radius, and is the same in every plane of radius_z.",
    .params = params,
    .build = build,
};
