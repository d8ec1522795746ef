/* Each function walks the part of the graph that a sweep would compute, and picks one node of it.
 * plan.c spills that node and asks again. */
#include "plan/cut.h"

#include <math.h>

#include "plan/stages/periodic.h"
#include "plan/stages/policy.h"

enum { UNUSED = 0, OWN_GRID = -1, SEVERAL_GRIDS = -2 };

/* For each node, the grid on which the sweep needs it: one of the above, or the index of the
 * resample pass that reads it. */
static int *find_grids(const ht_sweep *sweep)
{
    GPtrArray *nodes = sweep->graph->nodes;
    int *grids = g_new0(int, nodes->len);
    for (int i = 0; i < sweep->delivery_count; i++)
        grids[sweep->deliveries[i].node->index] = OWN_GRID;
    for (int index = (int)nodes->len - 1; index >= 0; index--) {
        const ht_node *node = nodes->pdata[index];
        if (!grids[index] || ht_sweep_feed(sweep, node))
            continue;
        int grid = node->pass.kind == HT_RESAMPLE ? index : grids[index];
        for (int i = 0; i < node->input_count; i++) {
            int *known = &grids[ht_node_input(node, i)->index];
            *known = *known == UNUSED || *known == grid ? grid : SEVERAL_GRIDS;
        }
    }
    return grids;
}

/* The last one, since what only it needs to repeat then no longer must. */
static const ht_node *find_unrepeated(const ht_sweep *sweep)
{
    g_autofree unsigned *needs = ht_periodic_needs(sweep);
    for (int index = (int)sweep->graph->nodes->len - 1; index >= 0; index--) {
        const ht_node *node = sweep->graph->nodes->pdata[index];
        if (needs[index] && !ht_sweep_feed(sweep, node) && !(node->pass.flags & HT_PARTIAL) &&
            needs[index] & ~ht_axes_repeated(node))
            return node;
    }
    return NULL;
}

/* Like a fold, such a pass costs a whole stack, and would be made again for each plane that reads
 * it. */
static bool collapses_planes(const ht_node *node)
{
    for (int axis = HT_Z; axis <= HT_T; axis++)
        if (ht_region_of(&node->image).end[axis] == 1 &&
            fabs(node->pass.stack_map[axis][1 + axis]) > 1)
            return true;
    return false;
}

const ht_node *ht_cut_required(const ht_sweep *sweep)
{
    g_autofree int *grids = find_grids(sweep);
    for (guint index = 0; index < sweep->graph->nodes->len; index++) {
        const ht_node *node = sweep->graph->nodes->pdata[index];
        if (!grids[index] || ht_sweep_feed(sweep, node))
            continue;
        if (ht_node_is_fold(node) && node != sweep->fold)
            return node;
        if (collapses_planes(node) && node != sweep->deliveries[0].node)
            return node;
        if (node->pass.kind == HT_RESAMPLE && grids[index] == SEVERAL_GRIDS &&
            !(node->pass.flags & HT_PARTIAL))
            return node;
    }
    return find_unrepeated(sweep);
}

static unsigned axes_so_far(const ht_node *partial)
{
    unsigned axes = ht_axes_reached(partial);
    for (int i = 0; i < partial->input_count; i++)
        if (ht_node_input(partial, i)->pass.flags & HT_PARTIAL)
            axes |= axes_so_far(ht_node_input(partial, i));
    return axes;
}

/* The axes along which the later passes of its chain read a partial result. */
static unsigned axes_to_come(const ht_graph *graph, const ht_node *partial)
{
    g_autofree bool *chained = g_new0(bool, graph->nodes->len);
    unsigned axes = 0;
    chained[partial->index] = true;
    for (guint index = partial->index + 1; index < graph->nodes->len; index++) {
        const ht_node *node = graph->nodes->pdata[index];
        for (int i = 0; i < node->input_count; i++)
            if (chained[ht_node_input(node, i)->index]) {
                axes |= ht_axes_reached(node);
                chained[index] = node->pass.flags & HT_PARTIAL;
            }
    }
    return axes;
}

/* A spill ends at the image's edge. A partial result, which is computed beyond it, can be stored if
 * its border rule gives the same there: that is, between the axes of a separable filter. */
static bool lies_between_axes(const ht_graph *graph, const ht_node *partial)
{
    return ht_node_goes_beyond(partial) && ht_partial_extends(partial) &&
           !(axes_to_come(graph, partial) & (axes_so_far(partial) | ~ht_axes_repeated(partial)));
}

/* The sweep that goes on from a partial result must find the input of its chain stored too. */
static const ht_node *first_to_store(const ht_sweep *sweep, const ht_node *cut)
{
    const ht_node *origin = cut && cut->pass.flags & HT_PARTIAL ? ht_partial_origin(cut) : NULL;
    return origin && !ht_sweep_feed(sweep, origin) ? origin : cut;
}

const ht_node *ht_cut_halving(const ht_sweep *sweep, bool between_axes)
{
    GPtrArray *nodes = sweep->graph->nodes;
    g_autofree int *grids = find_grids(sweep);
    /* The most halo on any way from a feed to the node, and that way's node before it. */
    g_autofree double *halos = g_new0(double, nodes->len);
    g_autofree const ht_node **before = g_new0(const ht_node *, nodes->len);
    const ht_node *last = NULL, *cut = NULL;
    for (guint index = 0; index < nodes->len; index++) {
        const ht_node *node = nodes->pdata[index];
        if (!grids[index] || ht_sweep_feed(sweep, node))
            continue;
        before[index] = ht_node_input(node, 0);
        for (int i = 1; i < node->input_count; i++)
            if (halos[ht_node_input(node, i)->index] > halos[before[index]->index])
                before[index] = ht_node_input(node, i);
        halos[index] = halos[before[index]->index] + node->pass.halo.x + node->pass.halo.y +
                       node->pass.halo.z + node->pass.halo_t;
        if (!last || halos[index] > halos[last->index])
            last = node;
    }
    /* A cut must leave this share of the halo on either side to be worth a spill. */
    double best = 0.1;
    for (const ht_node *node = last; node; node = before[node->index]) {
        double share = halos[node->index] / fmax(halos[last->index], 1);
        if (fmin(share, 1 - share) >= best &&
            (!(node->pass.flags & HT_PARTIAL) ||
             (between_axes && lies_between_axes(sweep->graph, node)))) {
            best = fmin(share, 1 - share);
            cut = node;
        }
    }
    return first_to_store(sweep, cut);
}

const ht_node *ht_cut_at_feed(const ht_sweep *sweep, const ht_feed *feed)
{
    for (guint index = 0;; index++) {
        const ht_node *node = sweep->graph->nodes->pdata[index];
        if (node->feed == feed)
            return node;
    }
}
