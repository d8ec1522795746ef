/* Builds what a job needs on the collective operations of io/comm.h. */
#include "exec/ranks.h"

#include "io/comm.h"

/* ---- Slabs ---- */

/* An axis is passed over only for one that divides the work this much more evenly. */
#define CLEARLY_BETTER 1.15

/* Slabs end between the blocks that are encoded whole, where they can. */
static int64_t grain_of(const ht_sweep *sweep, ht_axis axis)
{
    int64_t grain = 1;
    for (int i = 0; axis <= HT_Y && i < sweep->delivery_count; i++) {
        const ht_blocking *blocking = &sweep->deliveries[i].blocking;
        if (axis == HT_X || blocking->access != HT_ACCESS_DIRECT)
            grain = MAX(grain, axis == HT_X ? blocking->width : blocking->height);
    }
    return grain;
}

static bool has_halo(const ht_graph *graph, ht_axis axis)
{
    for (guint i = 0; i < graph->nodes->len; i++)
        if (ht_pass_halo(&((const ht_node *)graph->nodes->pdata[i])->pass, axis))
            return true;
    return false;
}

/* Planes come first, unless halos join them, because they have no blocks in common. */
static ht_axis choose_axis(const ht_sweep *sweep, const ht_region *domain, int ranks)
{
    static const ht_axis orders[2][2][HT_GRID_AXES] = {
        {{HT_T, HT_Z, HT_Y, HT_X}, {HT_T, HT_Y, HT_X, HT_Z}},
        {{HT_Z, HT_Y, HT_X, HT_T}, {HT_Y, HT_X, HT_Z, HT_T}}};
    const ht_axis *order = orders[has_halo(sweep->graph, HT_T)][has_halo(sweep->graph, HT_Z)];
    const ht_node *fold = sweep->fold;
    ht_axis best = HT_Y;
    double best_speed = 0;
    for (size_t i = 0; i < HT_GRID_AXES; i++) {
        int64_t size = domain->end[order[i]], grain = grain_of(sweep, order[i]);
        int64_t thickest = MIN(ht_ceil_div(ht_ceil_div(size, grain), ranks) * grain, size);
        double speed = (double)size / (double)thickest;
        if (speed > best_speed * CLEARLY_BETTER && !(fold && ht_fold_axis(fold) == order[i])) {
            best = order[i];
            best_speed = speed;
        }
    }
    return best;
}

ht_region ht_ranks_slab(const ht_comm *comm, const ht_sweep *sweep)
{
    ht_region slab = sweep->region, domain = ht_sweep_size(sweep);
    if (!comm)
        return slab;
    ht_axis axis = choose_axis(sweep, &domain, comm->size);
    int64_t size = domain.end[axis], grain = grain_of(sweep, axis);
    int64_t grains = ht_ceil_div(size, grain), start = slab.start[axis];
    slab.start[axis] = start + MIN(ht_ceil_div(grains * comm->rank, comm->size) * grain, size);
    slab.end[axis] = start + MIN(ht_ceil_div(grains * (comm->rank + 1), comm->size) * grain, size);
    return slab;
}

bool ht_ranks_take(const ht_comm *comm, int64_t number)
{
    return !comm || number % comm->size == comm->rank;
}

/* ---- Keeping in step ---- */

bool ht_ranks_is_root(const ht_comm *comm)
{
    return ht_comm_is_root(comm);
}

bool ht_ranks_have_failed(const ht_comm *comm)
{
    return ht_comm_is_alarmed(comm);
}

bool ht_ranks_wait(ht_comm *comm, const char *subject, GError **error)
{
    return ht_comm_barrier(comm, subject, 0, error);
}

bool ht_ranks_sum(ht_comm *comm, int64_t *numbers, int64_t count, GError **error)
{
    return ht_comm_sum(comm, numbers, count, error);
}

static void keep_largest(void *item, const void *other, G_GNUC_UNUSED size_t bytes)
{
    *(int *)item = MAX(*(int *)item, *(const int *)other);
}

bool ht_ranks_largest(ht_comm *comm, int *numbers, int64_t count, GError **error)
{
    return ht_comm_all_reduce(comm, numbers, count, sizeof *numbers, keep_largest, error);
}

bool ht_ranks_merge_statistics(ht_comm *comm, ht_reducer *reducer, GError **error)
{
    ht_totals totals[HT_MOST_TOTALS];
    int count = comm ? ht_reducer_totals(reducer, totals) : 0;
    for (const ht_totals *each = totals; each < totals + count; each++)
        if (!ht_comm_all_reduce(comm, each->items, each->count, each->item_bytes, each->merge,
                                error))
            return false;
    return true;
}

/* ---- Plans ---- */

static bool agree_on_request(ht_comm *comm, const ht_plan_request *request, GError **error)
{
    bool agreed = ht_comm_barrier(comm, "graph", request->graph->nodes->len, error);
    for (int i = 0; agreed && i < request->goal_count; i++)
        agreed = ht_comm_barrier(comm, "goal", ht_region_samples(&request->goals[i].region), error);
    return agreed;
}

/* Marks the plan's spills in `forced`, and returns whether any was not marked yet. */
static bool mark_spills(const ht_plan *plan, int *forced)
{
    bool grew = false;
    for (guint i = 0; i < plan->sweeps->len; i++) {
        const ht_planned_sweep *planned = plan->sweeps->pdata[i];
        int *mark = &forced[planned->sweep.deliveries[0].node->index];
        grew |= planned->spill && !*mark;
        *mark |= planned->spill != NULL;
    }
    return grew;
}

/* Each round forces on all ranks the spills that any of them made in the round before. When no rank
 * adds one, they all have the same spills, in the order of the graph. */
ht_plan *ht_ranks_plan(ht_comm *comm, const ht_plan_request *request, int64_t *least_memory,
                       GError **error)
{
    if (!comm)
        return ht_plan_new(request, least_memory, error);
    if (!agree_on_request(comm, request, error))
        return NULL;
    guint nodes = request->graph->nodes->len;
    g_autofree int *forced = g_new0(int, nodes + 1);
    int *grew = &forced[nodes];
    ht_plan_request shared = *request;
    shared.forced = forced;
    for (;;) {
        g_autoptr(ht_plan) plan = ht_plan_new(&shared, least_memory, error);
        if (!plan)
            return NULL;
        *grew = mark_spills(plan, forced);
        if (!ht_ranks_largest(comm, forced, nodes + 1, error))
            return NULL;
        if (!*grew)
            return g_steal_pointer(&plan);
    }
}
