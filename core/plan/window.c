/* Walks a graph from its last node to its first, and adds what each pass reads to its inputs. */
#include "plan/window.h"

#include "plan/halo.h"
#include "plan/stages/schedule.h"

/* What the pass may have to compute in order to make `wanted`. */
static ht_region region_made(const ht_node *node, ht_region wanted)
{
    const ht_pass *pass = &node->pass;
    /* Running sums start where a block does, and the size of a block depends on the device. */
    if (pass->flags & HT_ALIGNED) {
        int across = MAX(MAX(pass->cpu_block.x, pass->gpu_block.x), MAX(pass->group.x, 1));
        wanted.start[HT_X] -= (int64_t)across * HT_MAX_LANES;
        wanted.start[HT_Y] -= MAX(MAX(pass->cpu_block.y, pass->gpu_block.y), pass->group.y);
    }
    if (ht_node_is_fold(node))
        wanted.end[ht_fold_axis(node)] = INT32_MAX;
    return wanted;
}

static ht_region region_read(const ht_node *node, const ht_node *input, const ht_region *wanted)
{
    ht_region whole = ht_region_of(&input->image);
    ht_region read = ht_halo_read(node, input, region_made(node, *wanted));
    /* The pass that bounds an overshoot looks one pixel further than the resampling does. */
    for (int axis = HT_X; axis <= HT_T; axis++) {
        bool looks = node->maps >> axis & 1 && (axis <= HT_Y || node->pass.flags & HT_OVERSHOOTS);
        read.start[axis] -= looks;
        read.end[axis] += looks;
    }
    for (int axis = HT_X; axis <= HT_T; axis++) {
        /* What lies beyond an edge that wraps comes from the other side. */
        if (node->wraps >> axis & 1 && (read.start[axis] < 0 || read.end[axis] > whole.end[axis])) {
            read.start[axis] = 0;
            read.end[axis] = whole.end[axis];
        }
        ht_halo_pull_inside_by_any(&read, axis, whole.end[axis]);
    }
    read.start[HT_BAND] = 0;
    read.end[HT_BAND] = input->image.bands;
    return read;
}

void ht_windows_spread(const ht_graph *graph, ht_region *windows)
{
    for (int index = (int)graph->nodes->len - 1; index >= 0; index--) {
        const ht_node *node = graph->nodes->pdata[index];
        for (int i = 0; i < node->input_count && !ht_region_is_empty(&windows[index]); i++) {
            const ht_node *input = ht_node_input(node, i);
            ht_region read = region_read(node, input, &windows[index]);
            windows[input->index] = ht_region_hull(&windows[input->index], &read);
        }
    }
}
