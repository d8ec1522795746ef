/* A map that keeps to the plane carries the georeferencing along. One that cuts across planes, as a
 * reslice does, leaves an image that lies on no map. */
#include "graph/resampled.h"

#include <math.h>
#include <string.h>

static void complete_stack_map(ht_pass *pass, const ht_image *input)
{
    const double *map = pass->map;
    const double rows[4][5] = {
        {map[0], map[1], map[2]}, {map[3], map[4], map[5]}, {[1 + HT_Z] = 1}, {[1 + HT_T] = 1}};
    memcpy(pass->stack_map, rows, sizeof rows);
    pass->depth = input->depth;
    pass->frames = input->frames;
}

static bool keeps_to_the_plane(const ht_pass *pass)
{
    for (int from = HT_X; from <= HT_T; from++)
        for (int to = HT_X; to <= HT_T; to++)
            if ((from <= HT_Y) != (to <= HT_Y) && pass->stack_map[from][1 + to] != 0)
                return false;
    return true;
}

static bool keeps_axis(const ht_node *node, ht_axis axis)
{
    const double *row = node->pass.stack_map[axis];
    for (int i = 0; i <= HT_GRID_AXES; i++)
        if (row[i] != (i == 1 + (int)axis))
            return false;
    return !ht_pass_halo(&node->pass, axis) &&
           ht_region_of(&node->image).end[axis] == ht_region_of(node->pass.inputs[0]).end[axis];
}

/* The result's step along an axis: in seconds for t, and else in metres. It is 0 if unknown. */
static double new_step(const ht_pass *pass, ht_axis axis)
{
    const ht_image *input = pass->inputs[0];
    const double old[] = {input->voxel[0], input->voxel[1], input->voxel[2], input->frame_seconds};
    double step = 0;
    for (int from = HT_X; from <= HT_T; from++) {
        double factor = pass->stack_map[from][1 + axis];
        if (factor != 0 && (!old[from] || (from == HT_T) != (axis == HT_T)))
            return 0;
        step = hypot(step, factor * old[from]);
    }
    return step;
}

static void follow_map(ht_node *node)
{
    ht_image *image = &node->image;
    const double *map = node->pass.map;
    ht_map_compose(image->ground, map);
    ht_map_respace(map, &image->voxel[0], &image->voxel[1]);
    ht_map_respace(map, &node->print_metres[0], &node->print_metres[1]);
    double width = 1, height = image->aspect;
    ht_map_respace(map, &width, &height);
    image->aspect = image->aspect > 0 ? height / width : 0;
}

static void leave_the_plane(ht_node *node)
{
    ht_image *image = &node->image;
    const ht_image *input = node->pass.inputs[0];
    const double stretch[6] = {[1] = (double)input->width / (double)image->width,
                               [5] = (double)input->height / (double)image->height};
    memcpy(node->pass.map, stretch, sizeof stretch);
    image->georeferenced = image->control_points = false;
    image->ground_turn = image->unit_degrees = 0;
    image->system = (ht_system){0};
    for (int axis = HT_X; axis <= HT_Y; axis++) {
        image->voxel[axis] = new_step(&node->pass, axis);
        node->print_metres[axis] = 0;
    }
    image->aspect = image->voxel[HT_X] ? image->voxel[HT_Y] / image->voxel[HT_X] : 0;
    node->lineage.resliced = node->lineage.new_voxel = true;
}

static void follow_planes(ht_node *node)
{
    const ht_pass *pass = &node->pass;
    node->maps =
        1 << HT_X | 1 << HT_Y | !keeps_axis(node, HT_Z) << HT_Z | !keeps_axis(node, HT_T) << HT_T;
    node->image.voxel[HT_Z] = new_step(pass, HT_Z);
    node->image.frame_seconds = new_step(pass, HT_T);
    node->lineage.moved_axes |= node->maps & (1 << HT_Z | 1 << HT_T);
    node->lineage.new_voxel |= fabs(pass->stack_map[HT_Z][1 + HT_Z]) != 1;
    node->lineage.new_interval |= fabs(pass->stack_map[HT_T][1 + HT_T]) != 1;
}

void ht_describe_resampled(ht_node *node)
{
    ht_pass *pass = &node->pass;
    if (!pass->depth)
        complete_stack_map(pass, pass->inputs[0]);
    node->image.width = pass->width;
    node->image.height = pass->height;
    node->image.depth = pass->depth;
    node->image.frames = pass->frames;
    follow_planes(node);
    if (keeps_to_the_plane(pass)) {
        for (size_t axis = HT_X; axis <= HT_Y; axis++)
            memcpy(&pass->map[3 * axis], pass->stack_map[axis], 3 * sizeof *pass->map);
        follow_map(node);
    } else {
        leave_the_plane(node);
    }
    ht_map_compose(node->lineage.map, pass->map);
}
