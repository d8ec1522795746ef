/* Works out which nodes must repeat beyond the image's edge, and which can be computed there. */
#include "plan/stages/periodic.h"

#include "base/map.h"

unsigned ht_axes_reached(const ht_node *node)
{
    const ht_pass *pass = &node->pass;
    unsigned axes = 0;
    for (int axis = HT_X; axis <= HT_T; axis++) {
        axes |= (unsigned)(ht_pass_halo(pass, axis) > 0) << axis;
        if (!(node->maps >> axis & 1))
            continue;
        const ht_region made = ht_region_of(&node->image), input = ht_region_of(pass->inputs[0]);
        double span[2];
        ht_map_row_span(pass->stack_map[axis], HT_GRID_AXES, &made, span);
        axes |= (span[0] < 0 || span[1] > (double)input.end[axis]) << axis;
    }
    return axes;
}

/* Those along which its sums depend on where a block starts. */
static unsigned aligned_axes(const ht_pass *pass)
{
    if (!(pass->flags & HT_ALIGNED))
        return 0;
    bool raw = pass->kind == HT_RAW;
    return (raw || MAX(pass->cpu_block.x, pass->gpu_block.x) > 1) << HT_X |
           (raw || MAX(pass->cpu_block.y, pass->gpu_block.y) > 1) << HT_Y;
}

/* Those that a resample pass maps, and those on which its map depends. */
static unsigned axes_resampled(const ht_node *node)
{
    unsigned axes = node->maps;
    for (int from = HT_X; from <= HT_T; from++)
        for (int to = HT_Z; to <= HT_T; to++)
            axes |= (unsigned)(from != to && node->pass.stack_map[from][1 + to] != 0) << to;
    return axes;
}

unsigned ht_axes_repeated(const ht_node *node)
{
    const ht_pass *pass = &node->pass;
    unsigned axes = HT_ALL_AXES & ~axes_resampled(node);
    axes &= ~(ht_body_position_axes(&node->body) | aligned_axes(pass) |
              (ht_axes_reached(node) & ~node->wraps));
    /* Columns that a grid has twice may differ, and then so do the windows around them. */
    int64_t period = ht_period(&node->image, HT_X);
    if (period != node->image.width && pass->halo.x)
        axes &= ~(1U << HT_X);
    for (int i = 0; i < node->input_count; i++) {
        if (ht_period(pass->inputs[i], HT_X) != period)
            axes &= ~(1U << HT_X);
        if (ht_node_input(node, i)->pass.flags & HT_PARTIAL)
            axes &= ht_axes_repeated(ht_node_input(node, i));
    }
    return axes;
}

unsigned *ht_periodic_needs(const ht_sweep *sweep)
{
    GPtrArray *nodes = sweep->graph->nodes;
    unsigned *needs = g_new0(unsigned, nodes->len);
    g_autofree bool *used = g_new0(bool, nodes->len);
    for (int i = 0; i < sweep->delivery_count; i++)
        used[sweep->deliveries[i].node->index] = true;
    for (int index = (int)nodes->len - 1; index >= 0; index--) {
        const ht_node *node = nodes->pdata[index];
        if (!used[index] || ht_sweep_feed(sweep, node))
            continue;
        for (int i = 0; i < node->input_count; i++) {
            const ht_node *input = ht_node_input(node, i);
            used[input->index] = true;
            needs[input->index] |= ht_periodic_inputs(node, needs);
        }
    }
    return needs;
}
