/* Moving whole pixels, and `flip` and `reslice`. */
#include <math.h>

#include "../common/voxels.h"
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

enum { HORIZONTAL, VERTICAL, BOTH, IN_DEPTH, IN_TIME };

static const ht_image *flip_planes(ht_step *step, int axis)
{
    ht_axis_move axes[HT_AXIS_COUNT];
    ht_keep_axes(step->inputs[0], axes);
    axes[axis].start = axes[axis].size - 1;
    axes[axis].backwards = true;
    return ht_require_planes(step, "direction", axis) ? ht_move_voxels(step, step->inputs[0], axes)
                                                      : NULL;
}

static const ht_image *build_flip(ht_step *step)
{
    int direction = (int)step->arg(step, "direction")->number;
    step->declare(step, HT_ANY_SCALE | (direction >= BOTH ? HT_ANY_ORIENTATION : 0));
    if (direction > BOTH)
        return flip_planes(step, direction == IN_DEPTH ? HT_ALONG_Z : HT_ALONG_T);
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
     .choices = "horizontal, vertical, both, z, t",
     .help = "horizontal swaps left and right, vertical top and bottom, and z and t the first and "
             "last planes"},
    {0},
};

const ht_filter ht_flip_filter = {
    .name = "flip",
    .summary = "Mirror the image",
    .help = "Georeferencing follows, so each pixel keeps its place on the ground.",
    .params = flip_params,
    .build = build_flip,
};

static const ht_image *build_reslice(ht_step *step)
{
    step->declare(step, HT_ANY_SCALE);
    const ht_image *input = step->inputs[0];
    if (input->frames == 1 && !ht_require_planes(step, "plane", HT_ALONG_Z))
        return NULL;
    return ht_reslice(step, input, step->arg(step, "plane")->number != 0 ? HT_ALONG_X : HT_ALONG_Y);
}

const ht_filter ht_reslice_filter = {
    .name = "reslice",
    .summary = "Cut a stack into sections along its depth",
    .help = "With `xz` there is a section for each row, as wide as the image, and with `yz` one "
            "for each column, as wide as the image is high. The stack's first plane is at the top "
            "of each. These are ImageJ's Reslice from the top and from the left, without "
            "interpolation: for square pixels, put `resize scale_z` first. A time series with one "
            "plane along z gives kymographs, with time running down.\n\nThe voxel size follows, "
            "and georeferencing is dropped.",
    .params = (const ht_param[]){{.name = "plane",
                                  .kind = HT_CHOICE,
                                  .preset = "xz",
                                  .choices = "xz, yz",
                                  .help = "the axes across and down each section"},
                                 {0}},
    .build = build_reslice,
};
