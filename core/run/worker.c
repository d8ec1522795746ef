#include "run/worker.h"

#include <inttypes.h>

#include "base/type.h"
#include "run/launch.h"
#include "run/scan.h"

#define LEAST_PIECE_SIDE 16

struct ht_worker {
    const ht_crew *crew;
    int kit_index;
    ht_kit *kit;
    int64_t piece[3]; /* the most that it takes at once: the tile, unless that did not fit */
    ht_layout *layouts[HT_VARIANTS];
    const ht_build *builds[HT_VARIANTS];
    ht_slot *slot;
    ht_footprint *footprints;
    GArray *tasks;
    ht_variant variant; /* of the last piece, and so probably of the next */
    bool device_failed; /* the last error was the device's, not a file's */
    double since;       /* when its last activity ended */
};

const char *ht_activity_name(ht_activity activity)
{
    static const char *const names[] = {[HT_STARTING] = "allocating and building",
                                        [HT_READING] = "reading and decoding",
                                        [HT_COMPUTING] = "transfers and kernels",
                                        [HT_WRITING] = "encoding and writing"};
    return names[activity];
}

static void account(ht_worker *self, ht_activity activity)
{
    double now = ht_now();
    self->crew->spent[activity] += (int64_t)(now - self->since);
    ht_trace_span(ht_engine_trace(self->crew->engine), false, "worker", ht_activity_name(activity),
                  self->since, now);
    self->since = now;
}

static void drop_layouts(ht_worker *self)
{
    for (int variant = 0; variant < HT_VARIANTS; variant++)
        g_clear_pointer(&self->layouts[variant], ht_layout_free);
    g_clear_pointer(&self->footprints, g_free);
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
    ht_schedule *const *schedules = self->kit->schedules;
    const ht_style *style = &self->kit->unit->style;
    int values = 0;
    bool fits = true;
    drop_layouts(self);
    for (int variant = 0; variant < HT_VARIANTS && schedules[variant]; variant++) {
        self->layouts[variant] = ht_layout_new(schedules[variant], self->piece);
        fits &= self->layouts[variant]->fits;
        values = MAX(values, schedules[variant]->value_count);
    }
    self->footprints = g_new(ht_footprint, values);
    int64_t host, device;
    ht_worker_bytes(style, self->layouts, &host, &device);
    const ht_tiling *tiling = self->crew->tiling;
    int64_t spare = (self->crew->budget->host - tiling->host_bytes) / tiling->workers;
    return fits && host <= tiling->worker_host_bytes + spare &&
           device <= self->crew->budget->device / tiling->workers;
}

static void join_kit(ht_worker *self, int index)
{
    self->kit_index = index;
    self->builds[HT_GENERAL] = self->builds[HT_CLEAN] = NULL;
    self->kit = self->crew->kits->pdata[index];
    self->variant = ht_kit_usual_variant(self->kit);
    for (int axis = 0; axis < 3; axis++)
        self->piece[axis] = self->crew->tiling->tile[axis];
    while (!lay_out(self) && shrink(self->piece))
        continue;
}

ht_worker *ht_worker_new(const ht_crew *crew, int number)
{
    ht_worker *self = g_new0(ht_worker, 1);
    self->crew = crew;
    self->since = ht_now();
    self->tasks = g_array_new(FALSE, FALSE, sizeof(ht_task));
    join_kit(self, number % (int)crew->kits->len);
    return self;
}

void ht_worker_free(ht_worker *worker)
{
    if (worker->slot)
        ht_engine_return_slot(worker->crew->engine, worker->slot);
    drop_layouts(worker);
    g_array_unref(worker->tasks);
    g_free(worker);
}

/* The host's view of what the current piece has made of a leaf or a delivery. */
static ht_view view_of(const ht_worker *self, const ht_value *value)
{
    const ht_place *place = &self->layouts[self->variant]->places[value->node->index];
    const ht_footprint *footprint = &self->footprints[value->node->index];
    int64_t bytes = ht_facts(value->type)->bytes, bands = value->node->image.bands;
    int64_t row = place->pitch * bytes, plane = row * place->rows;
    ht_view held = {(char *)self->slot->host + place->host_offset, value->type, footprint->held,
                    .stride = {bytes, row, plane * bands, 0, plane}};
    if (value->interleaved) {
        held.stride[HT_X] = bytes * bands;
        held.stride[HT_Z] = plane;
        held.stride[HT_BAND] = bytes;
    }
    return ht_view_part(&held, &footprint->made);
}

/* Reads the piece's leaves for the current variant, and finds the variant that they call for. */
static bool load(ht_worker *self, const ht_region *piece, ht_variant *needed, GError **error)
{
    const ht_schedule *schedule = self->kit->schedules[self->variant];
    ht_footprints_find(schedule, piece, self->footprints);
    *needed = ht_kit_usual_variant(self->kit);
    for (guint i = 0; i < schedule->leaves->len; i++) {
        const ht_value *leaf = schedule->leaves->pdata[i];
        const ht_feed *feed = leaf->node->feed;
        ht_view view = view_of(self, leaf);
        if (!ht_cache_fetch(self->crew->cache, feed->source, &view, error))
            return false;
        if (*needed == HT_CLEAN && ht_feed_is_suspect(feed) && ht_scan_for_invalid(feed, &view))
            *needed = HT_GENERAL;
    }
    account(self, HT_READING);
    return true;
}

static bool compute(ht_worker *self, bool first, bool last, GError **error)
{
    const ht_schedule *schedule = self->kit->schedules[self->variant];
    if (!schedule->stage_count)
        return true;
    const ht_build **known = &self->builds[self->variant];
    if (!*known) {
        *known = ht_kit_build(self->kit, self->variant, self->slot->queue, error);
        account(self, HT_STARTING);
    }
    const ht_build *build = *known;
    if (build) {
        ht_launching launching = {
            .slot = self->slot,
            .first_image =
                self->variant == HT_CLEAN ? (int)self->layouts[HT_GENERAL]->images->len : 0,
            .build = build,
            .plan = {schedule, self->layouts[self->variant], self->footprints,
                     build->code.stage_codes, (const int32_t *)build->tables.fields->data, first},
            .tasks = self->tasks,
            .collect = last};
        self->device_failed = !ht_launch_tile(&launching, error);
        account(self, HT_COMPUTING);
    }
    self->device_failed |= !build;
    return !self->device_failed;
}

static bool compute_piece(ht_worker *self, const ht_region *piece, GError **error)
{
    ht_variant needed;
    if (!load(self, piece, &needed, error))
        return false;
    if (needed != self->variant) {
        self->variant = needed;
        if (!load(self, piece, &needed, error))
            return false;
    }
    return compute(self, true, true, error);
}

/* The variants keep a fold's state in different places, so at an invalid sample it starts over. */
static bool compute_fold(ht_worker *self, const ht_region *piece, ht_axis axis, GError **error)
{
    ht_region part = *piece;
    self->variant = ht_kit_usual_variant(self->kit);
    while (part.start[axis] < piece->end[axis]) {
        part.end[axis] =
            MIN(part.start[axis] + (axis == HT_Z ? self->piece[HT_Z] : 1), piece->end[axis]);
        ht_variant needed;
        if (!load(self, &part, &needed, error))
            return false;
        if (self->variant == HT_CLEAN && needed == HT_GENERAL) {
            self->variant = HT_GENERAL;
            part.start[axis] = 0;
            continue;
        }
        if (!compute(self, part.start[axis] == 0, part.end[axis] == piece->end[axis], error))
            return false;
        part.start[axis] = part.end[axis];
    }
    return true;
}

static bool run_piece(ht_worker *self, const ht_region *piece, GError **error)
{
    const ht_crew *crew = self->crew;
    if (!self->slot) {
        self->slot =
            ht_engine_take_slot(crew->engine, self->kit->unit->device, self->layouts, error);
        account(self, HT_STARTING);
    }
    self->device_failed = !self->slot;
    const ht_node *fold = ht_sweep_fold(crew->sweep);
    if (!self->slot || !(fold ? compute_fold(self, piece, ht_fold_axis(fold), error)
                              : compute_piece(self, piece, error)))
        return false;
    for (int i = 0; i < crew->sweep->delivery_count; i++) {
        const ht_sink *sink = crew->sweep->deliveries[i].sink;
        ht_view view = view_of(self, self->kit->schedules[self->variant]->deliveries->pdata[i]);
        if (fold) {
            view.region.start[ht_fold_axis(fold)] = 0;
            view.region.end[ht_fold_axis(fold)] = 1;
        } else {
            /* A pass with aligned blocks makes more than the piece. Each output has its own bands.
             */
            ht_region wanted = *piece;
            wanted.end[HT_BAND] = view.region.end[HT_BAND];
            view = ht_view_part(&view, &wanted);
        }
        if (!sink->put(sink, &view, error))
            return false;
    }
    account(self, HT_WRITING);
    return true;
}

/* After a failure of the device: returns whether there is another way to try. */
static bool recover(ht_worker *self, const GError *cause)
{
    const ht_crew *crew = self->crew;
    const ht_log *log = ht_engine_log(crew->engine);
    g_clear_pointer(&self->slot, ht_slot_free);
    if (cause->code == HT_NO_MEMORY && shrink(self->piece)) {
        lay_out(self);
        ht_say(log, HT_DETAIL, "%s; going on with tiles of %" PRId64 "x%" PRId64, cause->message,
               self->piece[HT_X], self->piece[HT_Y]);
        return true;
    }
    ht_engine_blame(crew->engine, self->kit->unit, cause);
    bool news = g_atomic_int_compare_and_exchange(&crew->lost[self->kit_index], false, true);
    for (int index = 0; index < (int)crew->kits->len; index++)
        if (!g_atomic_int_get(&crew->lost[index])) {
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
    const ht_node *fold = ht_sweep_fold(self->crew->sweep);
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
