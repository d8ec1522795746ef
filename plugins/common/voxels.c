#include "voxels.h"

static const char source[] = {
#include "kernels/common/voxels.cl.inc"
};

void ht_keep_axes(const ht_image *image, ht_axis_move axes[HT_AXIS_COUNT])
{
    for (int axis = 0; axis < HT_AXIS_COUNT; axis++)
        axes[axis] = (ht_axis_move){.size = ht_size_along(image, axis), .from = axis};
}

ht_image *ht_move_voxels(ht_step *step, const ht_image *input,
                         const ht_axis_move axes[HT_AXIS_COUNT])
{
    int32_t indices[HT_AXIS_COUNT][1 + HT_AXIS_COUNT] = {0};
    const bool keeps_rows = axes[HT_ALONG_X].from == HT_ALONG_X && !axes[HT_ALONG_X].backwards;
    ht_pass pass = {.name = keeps_rows ? "rows" : "voxels",
                    .source = source,
                    .kind = HT_RESAMPLE,
                    .flags = HT_LANES | HT_SELECTS,
                    .inputs = {input},
                    .border = HT_BORDER_NEAREST,
                    .cpu_block = {keeps_rows ? 2 : 1, 1},
                    .tables = {{"map", HT_INT32, sizeof indices / sizeof **indices, indices}},
                    .width = axes[0].size,
                    .height = axes[1].size,
                    .depth = axes[2].size,
                    .frames = axes[3].size};
    for (int axis = 0; axis < HT_AXIS_COUNT; axis++) {
        const ht_axis_move *move = &axes[axis];
        indices[move->from][0] = (int32_t)move->start;
        /* The map is of the corners of voxels, so a mirror starts at the far side of the first. */
        pass.stack_map[move->from][0] = (double)(move->start + move->backwards);
        pass.stack_map[move->from][1 + axis] = indices[move->from][1 + axis] =
            move->backwards ? -1 : 1;
    }
    return step->pass(step, &pass);
}

ht_image *ht_reslice(ht_step *step, const ht_image *input, int across)
{
    const int stack = input->depth == 1 && input->frames > 1 ? HT_ALONG_T : HT_ALONG_Z;
    const int order[HT_AXIS_COUNT] = {!across, stack, across, HT_ALONG_Z + HT_ALONG_T - stack};
    ht_axis_move axes[HT_AXIS_COUNT];
    for (int axis = 0; axis < HT_AXIS_COUNT; axis++)
        axes[axis] = (ht_axis_move){.size = ht_size_along(input, order[axis]), .from = order[axis]};
    return ht_move_voxels(step, input, axes);
}
