#include "../common/window.h"
#include "box.h"
#include "smooth.h"

static const ht_image *build(ht_step *step)
{
    step->declare(step, HT_ANY_ORIENTATION | HT_ANY_SCALE | HT_MIXES_VALUES);
    ht_window window = ht_window_of(step);
    return (window.disk ? ht_disk_mean : ht_square_mean)(step, step->inputs[0], window);
}

static const ht_param params[] = {HT_WINDOW_PARAMS(HT_MAX_BOX_RADIUS), {0}};

const ht_filter ht_mean_filter = {
    .name = "mean",
    .summary = "The mean of a window: box blur",
    .help = "A square matches SciPy's `uniform_filter`, and costs about the same at any radius. A "
            "disk costs in proportion to its radius, and is the same in every plane.",
    .params = params,
    .build = build,
};
