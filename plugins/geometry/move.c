/* Moving whole pixels, and `flip`. */
#include <math.h>

#include "geometry.h"

static const char source[] = {
#include "kernels/geometry/move.cl.inc"
};

ht_image *ht_move(ht_step *step, const ht_resampling *grid, ht_border border)
{
    const ht_image *input = step->inputs[0];
    const double *map = grid->map;
    int32_t indices[8] = {[6] = (int32_t)input->width, [7] = (int32_t)input->height};
    for (int i = 0; i < 6; i++)
        indices[i] = (int32_t)(i % 3 ? map[i] : floor(map[i] + (map[i + 1] + map[i + 2]) / 2));
    bool keeps_rows = map[1] == 1;
    bool grows =
        grid->width > input->width || grid->height > input->height ||
        (keeps_rows && (map[0] < 0 || map[0] + (double)grid->width > (double)input->width));
    return step->pass(step, &(ht_pass){.name = keeps_rows ? "rows" : "pixels",
                                       .source = source,
                                       .kind = HT_RESAMPLE,
                                       .flags = HT_LANES | HT_SELECTS,
                                       .border = border,
                                       .cpu_block = {keeps_rows && !grows ? 4 : 1, 1},
                                       .defines = {{"GOES_OUTSIDE", keeps_rows && grows}},
                                       .tables = {{"map", HT_INT32, 8, indices}},
                                       .width = grid->width,
                                       .height = grid->height,
                                       .map = {map[0], map[1], map[2], map[3], map[4], map[5]}});
}

enum { HORIZONTAL, VERTICAL, BOTH };

static const ht_image *build_flip(ht_step *step)
{
    int direction = (int)step->arg(step, "direction")->number;
    step->declare(step, HT_ANY_SCALE | (direction == BOTH ? HT_ANY_ORIENTATION : 0));
    const ht_image *input = step->inputs[0];
    ht_resampling grid = {input->width, input->height, {0, 1, 0, 0, 0, 1}};
    if (direction != VERTICAL) {
        grid.map[0] = (double)input->width;
        grid.map[1] = -1;
    }
    if (direction != HORIZONTAL) {
        grid.map[3] = (double)input->height;
        grid.map[5] = -1;
    }
    return ht_move(step, &grid, HT_BORDER_NEAREST);
}

static const ht_param flip_params[] = {
    {.name = "direction",
     .kind = HT_CHOICE,
     .preset = "horizontal",
     .choices = "horizontal, vertical, both",
     .help = "horizontal swaps left and right, and vertical top and bottom"},
    {0},
};

const ht_filter ht_flip_filter = {
    .name = "flip",
    .summary = "Mirror the image",
    .help = "Georeferencing follows, so each pixel keeps its place on the ground.",
    .params = flip_params,
    .build = build_flip,
};
