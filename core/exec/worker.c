/* Gives a worker its layouts and its workspace, and recovers when a device runs short or fails.
 * tile.c does the work of a tile. */
#include "exec/worker.h"

#include <inttypes.h>

#include "exec/tile.h"

#define LEAST_TILE_SIDE 16

static void drop_layouts(ht_worker *self)
{
    for (int variant = 0; variant < HT_VARIANTS; variant++)
        g_clear_pointer(&self->layouts[variant], ht_layout_free);
    g_clear_pointer(&self->footprints, g_free);
    g_clear_pointer(&self->leaves, g_free);
    g_clear_pointer(&self->patched, g_free);
    self->spectra_of = NULL;
}

/* Halves the longest side, and returns false if the tile is as small as it may be. */
static bool shrink(int64_t tile[HT_GRID_AXES])
{
    int64_t *side = &tile[tile[HT_X] > tile[HT_Y] ? HT_X : HT_Y];
    int64_t *deep = &tile[tile[HT_Z] > tile[HT_T] ? HT_Z : HT_T];
    if (*side <= LEAST_TILE_SIDE && *deep == 1)
        return false;
    side = *side > 4 * *deep || *deep == 1 ? side : deep;
    *side = ht_ceil_div(*side, 2);
    return true;
}

/* Returns whether the layouts fit. The tile was chosen for the first device only. */
static bool lay_out(ht_worker *self)
{
    ht_schedule *const *schedules = self->on->schedules;
    const ht_style *style = &schedules[HT_GENERAL]->style;
    int values = 0;
    bool fits = true;
    drop_layouts(self);
    for (int variant = 0; variant < HT_VARIANTS && schedules[variant]; variant++) {
        self->layouts[variant] = ht_layout_new(schedules[variant], self->most);
        fits &= self->layouts[variant]->fits;
        values = MAX(values, schedules[variant]->value_count);
    }
    self->footprints = g_new(ht_footprint, values);
    self->leaves = g_new(ht_view, values);
    int64_t host, device;
    ht_worker_bytes(style, self->layouts, &host, &device);
    const ht_tiling *tiling = &self->planned->tiling;
    const ht_budget *budget = &self->planned->budget;
    int64_t most_host =
        tiling->worker_host_bytes + (budget->host - tiling->host_bytes) / tiling->workers;
    self->spare_bytes = MIN(most_host - host, budget->device / tiling->workers - device);
    return fits && self->spare_bytes >= 0;
}

static void use_device(ht_worker *self, int index)
{
    self->builds[HT_GENERAL] = self->builds[HT_CLEAN] = NULL;
    self->on = &self->dispatch->compiled->on[index];
    for (int axis = 0; axis < HT_GRID_AXES; axis++)
        self->most[axis] = self->planned->tiling.tile[axis];
    while (!lay_out(self) && shrink(self->most))
        continue;
}

ht_worker *ht_worker_new(const ht_dispatch *dispatch, int number)
{
    ht_worker *self = g_new0(ht_worker, 1);
    self->dispatch = dispatch;
    self->planned = dispatch->compiled->planned;
    self->meter = (ht_meter){ht_engine_trace(dispatch->engine), dispatch->spent, ht_now(), 0};
    ht_meter_attach(&self->meter);
    self->tasks = g_array_new(FALSE, FALSE, sizeof(ht_task));
    self->results = g_new(ht_view, self->planned->sweep.delivery_count);
    use_device(self, number % self->planned->device_count);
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

/* A sink takes one time point at a time. */
static bool deliver(const ht_sink *sink, const ht_view *result, GError **error)
{
    ht_region frame = result->region;
    for (; frame.start[HT_T] < result->region.end[HT_T]; frame.start[HT_T]++) {
        frame.end[HT_T] = frame.start[HT_T] + 1;
        const ht_view part = ht_view_part(result, &frame);
        if (!sink->put(sink, &part, error))
            return false;
    }
    return true;
}

static bool run_tile(ht_worker *self, const ht_region *tile, const ht_sink *const *sinks,
                     GError **error)
{
    const ht_dispatch *dispatch = self->dispatch;
    if (!self->workspace) {
        self->workspace = ht_engine_take_workspace(dispatch->engine, self->on->device,
                                                   self->layouts, MAX(self->spare_bytes, 0),
                                                   self->planned->tiling.workers, error);
        ht_meter_lap(&self->meter, HT_STARTING);
    }
    self->device_failed = !self->workspace;
    if (!self->workspace || !ht_tile_compute(self, tile, error))
        return false;
    for (int i = 0; i < self->planned->sweep.delivery_count; i++) {
        const ht_value *delivered = self->on->schedules[self->variant]->deliveries->pdata[i];
        if (!delivered->resident && !deliver(sinks[i], &self->results[i], error))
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
    if (cause->code == HT_NO_MEMORY && shrink(self->most)) {
        lay_out(self);
        ht_say(log, HT_DETAIL, "%s; going on with tiles of %" PRId64 "x%" PRId64, cause->message,
               self->most[HT_X], self->most[HT_Y]);
        return true;
    }
    ht_engine_blame(dispatch->engine, self->on->device, cause);
    bool news = !atomic_exchange(&self->on->lost, true);
    for (int index = 0; index < self->planned->device_count; index++)
        if (!dispatch->compiled->on[index].lost) {
            if (news && cause->code != HT_REFUSED)
                ht_say(log, HT_WARNING, "%s; the other devices go on", cause->message);
            use_device(self, index);
            return true;
        }
    return false;
}

/* An axis along which `region` is larger than the worker takes at once, or -1. */
static int axis_to_split(const ht_worker *self, const ht_region *region)
{
    const ht_node *fold = self->planned->sweep.fold;
    for (int axis = HT_T; axis >= HT_X; axis--)
        if (ht_extent(region, axis) > self->most[axis] &&
            !(fold && (int)ht_fold_axis(fold) == axis))
            return axis;
    return -1;
}

bool ht_worker_run(ht_worker *worker, const ht_region *tile, const ht_sink *const *sinks,
                   GError **error)
{
    for (ht_region rest = *tile;;) {
        int axis = axis_to_split(worker, &rest);
        if (axis >= 0) {
            ht_region part = rest;
            part.end[axis] = rest.start[axis] += worker->most[axis];
            if (!ht_worker_run(worker, &part, sinks, error))
                return false;
            continue;
        }
        g_autoptr(GError) cause = NULL;
        if (run_tile(worker, &rest, sinks, &cause))
            return true;
        if (!worker->device_failed || !recover(worker, cause)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
    }
}
