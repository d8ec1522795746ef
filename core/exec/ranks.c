#include "exec/ranks.h"

/* An axis is passed over only for one that shares the work out this much more evenly. */
#define CLEARLY_BETTER 1.15

/* Slabs end between the blocks that are encoded whole, where they can. */
static int64_t grain_of(const ht_sweep *sweep, ht_axis axis)
{
    int64_t grain = 1;
    for (int i = 0; axis <= HT_Y && i < sweep->delivery_count; i++) {
        const ht_blocking *blocking = &sweep->deliveries[i].sink->blocking;
        if (axis == HT_X || blocking->access != HT_ACCESS_DIRECT)
            grain = MAX(grain, axis == HT_X ? blocking->width : blocking->height);
    }
    return grain;
}

static bool has_z_halo(const ht_graph *graph)
{
    for (guint i = 0; i < graph->nodes->len; i++)
        if (((const ht_node *)graph->nodes->pdata[i])->pass.halo.z)
            return true;
    return false;
}

/* Planes first, since they share neither halos nor blocks. */
static ht_axis choose_axis(const ht_sweep *sweep, const ht_region *domain, int ranks)
{
    static const ht_axis usual[] = {HT_T, HT_Z, HT_Y, HT_X}, deep[] = {HT_T, HT_Y, HT_X, HT_Z};
    const ht_axis *order = has_z_halo(sweep->graph) ? deep : usual;
    const ht_node *fold = ht_sweep_fold(sweep);
    ht_axis best = HT_Y;
    double best_speed = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(usual); i++) {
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

ht_region ht_share_of(const ht_sweep *sweep, const ht_comm *comm)
{
    ht_region share = ht_sweep_domain(sweep);
    if (!comm)
        return share;
    ht_axis axis = choose_axis(sweep, &share, comm->size);
    int64_t size = share.end[axis], grain = grain_of(sweep, axis);
    int64_t grains = ht_ceil_div(size, grain);
    share.start[axis] = MIN(ht_ceil_div(grains * comm->rank, comm->size) * grain, size);
    share.end[axis] = MIN(ht_ceil_div(grains * (comm->rank + 1), comm->size) * grain, size);
    return share;
}
