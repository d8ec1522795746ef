#include "exec/dispatch.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct grid {
    ht_region domain;
    int64_t size[HT_BAND], count[HT_BAND]; /* of tiles, along x, y, z and t */
    int64_t panel, total;
} grid;

typedef struct dealing {
    const ht_dispatch *dispatch;
    grid grid;
    ht_progress *progress;
    double share; /* of each tile */
    atomic_int workers;
    _Atomic int64_t next;
    _Atomic(GError *) error; /* the first */
} dealing;

static grid make_grid(const ht_sweep *sweep, const ht_tiling *tiling, ht_region domain)
{
    grid tiles = {.domain = domain,
                  .size = {tiling->tile[HT_X], tiling->tile[HT_Y], tiling->tile[HT_Z], 1},
                  .panel = tiling->panel,
                  .total = 1};
    const ht_node *fold = ht_sweep_fold(sweep);
    if (fold)
        tiles.size[ht_fold_axis(fold)] = ht_extent(&domain, ht_fold_axis(fold));
    for (int axis = HT_X; axis <= HT_T; axis++)
        tiles.total *= tiles.count[axis] = ht_ceil_div(ht_extent(&domain, axis), tiles.size[axis]);
    return tiles;
}

int64_t ht_dispatch_tile_count(const ht_sweep *sweep, const ht_tiling *tiling)
{
    return make_grid(sweep, tiling, ht_sweep_domain(sweep)).total;
}

/* Row by row down each panel, and then the next planes. */
static ht_region tile_at(const grid *tiles, int64_t index)
{
    const int64_t *count = tiles->count;
    int64_t in_plane = index % (count[HT_X] * count[HT_Y]);
    int64_t plane = index / (count[HT_X] * count[HT_Y]);
    int64_t left = in_plane / (tiles->panel * count[HT_Y]) * tiles->panel;
    int64_t across = MIN(tiles->panel, count[HT_X] - left),
            in_panel = in_plane - left * count[HT_Y];
    const int64_t at[] = {left + in_panel % across, in_panel / across, plane % count[HT_Z],
                          plane / count[HT_Z]};
    ht_region tile = tiles->domain;
    for (int axis = HT_X; axis <= HT_T; axis++) {
        tile.start[axis] += at[axis] * tiles->size[axis];
        tile.end[axis] = MIN(tile.start[axis] + tiles->size[axis], tile.end[axis]);
    }
    return tile;
}

static void *work(void *user)
{
    dealing *self = user;
    ht_worker *worker = ht_worker_new(self->dispatch, self->workers++);
    GError *error = NULL, *none = NULL;
    for (int64_t index; !self->error && !error && (index = self->next++) < self->grid.total;) {
        ht_region tile = tile_at(&self->grid, index);
        if (ht_worker_run(worker, &tile, &error))
            ht_progress_add(self->progress, self->share, &error);
    }
    if (error && !atomic_compare_exchange_strong(&self->error, &none, error))
        g_error_free(error);
    ht_worker_free(worker);
    return NULL;
}

static void summarise(const ht_dispatch *dispatch, double seconds)
{
    int64_t total = 1;
    ht_activity most = HT_STARTING;
    for (ht_activity each = 0; each < HT_ACTIVITIES; each++) {
        total += dispatch->spent[each];
        most = dispatch->spent[each] > dispatch->spent[most] ? each : most;
    }
    g_autoptr(GString) shares = g_string_new("");
    for (ht_activity each = 0; each < HT_ACTIVITIES; each++)
        g_string_append_printf(shares, "%s%s %d%%", each ? ", " : "", ht_activity_name(each),
                               (int)((100 * dispatch->spent[each] + total / 2) / total));
    ht_say(ht_engine_log(dispatch->engine), HT_DETAIL, "swept in %d ms (%s); the bottleneck is %s",
           (int)(1000 * seconds), shares->str, ht_activity_name(most));
}

void ht_run_threads(int count, void *(*work)(void *user), void *user)
{
    g_autofree pthread_t *threads = g_new(pthread_t, count);
    int started = 0;
    while (started < count - 1 && pthread_create(&threads[started], NULL, work, user) == 0)
        started++;
    work(user);
    while (started > 0)
        pthread_join(threads[--started], NULL);
}

bool ht_dispatch_run(ht_dispatch *dispatch, const ht_region *part, ht_progress *progress,
                     double share, GError **error)
{
    if (ht_region_is_empty(part))
        return ht_progress_add(progress, share, error);
    dealing self = {.dispatch = dispatch,
                    .grid = make_grid(dispatch->sweep, dispatch->tiling, *part),
                    .progress = progress};
    self.share = share / (double)self.grid.total;
    _Atomic int64_t spent[HT_ACTIVITIES] = {0};
    double start = ht_now();
    dispatch->spent = spent;
    dispatch->cache = ht_cache_new(dispatch->tiling->cache_bytes);
    ht_run_threads(dispatch->tiling->workers, work, &self);
    g_clear_pointer(&dispatch->cache, ht_cache_free);
    if (!self.error)
        summarise(dispatch, (ht_now() - start) / 1e6);
    dispatch->spent = NULL;
    ht_trace *trace = ht_engine_trace(dispatch->engine);
    if (self.error)
        g_propagate_error(error, self.error);
    return !self.error && (!trace || ht_trace_flush(trace, error));
}
