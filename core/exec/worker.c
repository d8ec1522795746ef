#include "exec/worker.h"

#include <inttypes.h>

#include "exec/tile.h"

#define LEAST_PIECE_SIDE 16

static void drop_layouts(ht_worker *self)
{
    for (int variant = 0; variant < HT_VARIANTS; variant++)
        g_clear_pointer(&self->layouts[variant], ht_layout_free);
    g_clear_pointer(&self->footprints, g_free);
    g_clear_pointer(&self->leaves, g_free);
    g_clear_pointer(&self->patched, g_free);
}

static bool shrink(int64_t piece[3])
{
    int64_t *side = &piece[piece[HT_X] > piece[HT_Y] ? HT_X : HT_Y];
    if (*side <= LEAST_PIECE_SIDE && piece[HT_Z] == 1)
        return false;
    side = *side > 4 * piece[HT_Z] || piece[HT_Z] == 1 ? side : &piece[HT_Z];
    *side = ht_ceil_div(*side, 2);
    return true;
}

/* Returns whether the layouts fit. The tile was chosen for the first device only. */
static bool lay_out(ht_worker *self)
{
    ht_schedule *const *schedules = self->compiled->schedules;
    const ht_style *style = &self->compiled->unit.style;
    int values = 0;
    bool fits = true;
    drop_layouts(self);
    for (int variant = 0; variant < HT_VARIANTS && schedules[variant]; variant++) {
        self->layouts[variant] = ht_layout_new(schedules[variant], self->piece);
        fits &= self->layouts[variant]->fits;
        values = MAX(values, schedules[variant]->value_count);
    }
    self->footprints = g_new(ht_footprint, values);
    self->leaves = g_new(ht_view, values);
    int64_t host, device;
    ht_worker_bytes(style, self->layouts, &host, &device);
    const ht_tiling *tiling = self->dispatch->tiling;
    int64_t spare = (self->dispatch->budget->host - tiling->host_bytes) / tiling->workers;
    return fits && host <= tiling->worker_host_bytes + spare &&
           device <= self->dispatch->budget->device / tiling->workers;
}

static void join_kit(ht_worker *self, int index)
{
    self->builds[HT_GENERAL] = self->builds[HT_CLEAN] = NULL;
    self->compiled = self->dispatch->compiled_all->pdata[index];
    for (int axis = 0; axis < 3; axis++)
        self->piece[axis] = self->dispatch->tiling->tile[axis];
    while (!lay_out(self) && shrink(self->piece))
        continue;
}

ht_worker *ht_worker_new(const ht_dispatch *dispatch, int number)
{
    ht_worker *self = g_new0(ht_worker, 1);
    self->dispatch = dispatch;
    self->meter = (ht_meter){ht_engine_trace(dispatch->engine), dispatch->spent, ht_now(), 0};
    ht_meter_attach(&self->meter);
    self->tasks = g_array_new(FALSE, FALSE, sizeof(ht_task));
    self->results = g_new(ht_view, dispatch->sweep->delivery_count);
    join_kit(self, number % (int)dispatch->compiled_all->len);
    return self;
}

void ht_worker_free(ht_worker *worker)
{
    ht_meter_attach(NULL);
    if (worker->workspace)
        ht_engine_return_workspace(worker->dispatch->engine, worker->workspace);
    drop_layouts(worker);
    g_array_unref(worker->tasks);
    g_free(worker->results);
    g_free(worker);
}

static bool run_piece(ht_worker *self, const ht_region *piece, GError **error)
{
    const ht_dispatch *dispatch = self->dispatch;
    if (!self->workspace) {
        self->workspace = ht_engine_take_workspace(dispatch->engine, self->compiled->unit.device,
                                                   self->layouts, error);
        ht_meter_lap(&self->meter, HT_STARTING);
    }
    self->device_failed = !self->workspace;
    if (!self->workspace || !ht_tile_compute(self, piece, error))
        return false;
    for (int i = 0; i < dispatch->sweep->delivery_count; i++) {
        const ht_sink *sink = dispatch->sweep->deliveries[i].sink;
        if (!sink->put(sink, &self->results[i], error))
            return false;
    }
    ht_meter_lap(&self->meter, HT_ENCODING);
    return true;
}

/* After a failure of the device: returns whether there is another way to try. */
static bool recover(ht_worker *self, const GError *cause)
{
    const ht_dispatch *dispatch = self->dispatch;
    const ht_log *log = ht_engine_log(dispatch->engine);
    g_clear_pointer(&self->workspace, ht_workspace_free);
    if (cause->code == HT_NO_MEMORY && shrink(self->piece)) {
        lay_out(self);
        ht_say(log, HT_DETAIL, "%s; going on with tiles of %" PRId64 "x%" PRId64, cause->message,
               self->piece[HT_X], self->piece[HT_Y]);
        return true;
    }
    ht_engine_blame(dispatch->engine, &self->compiled->unit, cause);
    bool news = !atomic_exchange(&self->compiled->lost, true);
    for (int index = 0; index < (int)dispatch->compiled_all->len; index++)
        if (!((const ht_compiled *)dispatch->compiled_all->pdata[index])->lost) {
            if (news && cause->code != HT_REFUSED)
                ht_say(log, HT_WARNING, "%s; the other devices go on", cause->message);
            join_kit(self, index);
            return true;
        }
    return false;
}

/* An axis along which `region` is larger than a piece, or -1. */
static int axis_to_split(const ht_worker *self, const ht_region *region)
{
    const ht_node *fold = ht_sweep_fold(self->dispatch->sweep);
    for (int axis = HT_Z; axis >= HT_X; axis--)
        if (ht_extent(region, axis) > self->piece[axis] &&
            !(fold && (int)ht_fold_axis(fold) == axis))
            return axis;
    return -1;
}

bool ht_worker_run(ht_worker *worker, const ht_region *tile, GError **error)
{
    for (ht_region rest = *tile;;) {
        int axis = axis_to_split(worker, &rest);
        if (axis >= 0) {
            ht_region part = rest;
            part.end[axis] = rest.start[axis] += worker->piece[axis];
            if (!ht_worker_run(worker, &part, error))
                return false;
            continue;
        }
        g_autoptr(GError) cause = NULL;
        if (run_piece(worker, &rest, &cause))
            return true;
        if (!worker->device_failed || !recover(worker, cause)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
    }
}
