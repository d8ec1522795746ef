#include "run/worker.h"

#include <inttypes.h>

#include "base/type.h"
#include "run/launch.h"
#include "run/patches.h"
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
    ht_view *leaves, *results; /* of the current piece */
    char *patched;             /* NULL, or the memory of results that were put together */
    ht_variant variant;        /* whose samples are in the slot */
    bool device_failed;        /* the last error was the device's, not a file's */
    ht_meter meter;
};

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
    self->leaves = g_new(ht_view, values);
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
    for (int axis = 0; axis < 3; axis++)
        self->piece[axis] = self->crew->tiling->tile[axis];
    while (!lay_out(self) && shrink(self->piece))
        continue;
}

ht_worker *ht_worker_new(const ht_crew *crew, int number)
{
    ht_worker *self = g_new0(ht_worker, 1);
    self->crew = crew;
    self->meter = (ht_meter){ht_engine_trace(crew->engine), crew->spent, ht_now(), 0};
    ht_meter_attach(&self->meter);
    self->tasks = g_array_new(FALSE, FALSE, sizeof(ht_task));
    self->results = g_new(ht_view, crew->sweep->delivery_count);
    join_kit(self, number % (int)crew->kits->len);
    return self;
}

void ht_worker_free(ht_worker *worker)
{
    ht_meter_attach(NULL);
    if (worker->slot)
        ht_engine_return_slot(worker->crew->engine, worker->slot);
    drop_layouts(worker);
    g_array_unref(worker->tasks);
    g_free(worker->results);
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

static bool load(ht_worker *self, const ht_region *piece, ht_variant variant, GError **error)
{
    const ht_schedule *schedule = self->kit->schedules[variant];
    self->variant = variant;
    ht_footprints_find(schedule, piece, self->footprints);
    for (guint i = 0; i < schedule->leaves->len; i++) {
        const ht_value *leaf = schedule->leaves->pdata[i];
        self->leaves[i] = view_of(self, leaf);
        if (!ht_cache_fetch(self->crew->cache, leaf->node->feed->source, &self->leaves[i], error))
            return false;
    }
    ht_meter_lap(&self->meter, HT_DECODING);
    return true;
}

/* Whether what was loaded is more than its variant can take. */
static bool needs_general(const ht_worker *self)
{
    const GPtrArray *leaves = self->kit->schedules[self->variant]->leaves;
    for (guint i = 0; i < leaves->len && self->variant == HT_CLEAN; i++)
        if (ht_scan_for_invalid(((const ht_value *)leaves->pdata[i])->node->feed, &self->leaves[i]))
            return true;
    return false;
}

static bool compute(ht_worker *self, bool first, bool last, GError **error)
{
    const ht_schedule *schedule = self->kit->schedules[self->variant];
    if (!schedule->stage_count)
        return true;
    const ht_build **known = &self->builds[self->variant];
    if (!*known) {
        *known = ht_kit_build(self->kit, self->variant, self->slot->queue, error);
        ht_meter_lap(&self->meter, HT_STARTING);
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
        ht_meter_lap(&self->meter, HT_COMPUTING);
    }
    self->device_failed |= !build;
    return !self->device_failed;
}

/* What the slot holds of a delivery. A pass with aligned blocks makes more than the piece. */
static ht_view result_of(const ht_worker *self, int delivery, ht_region piece)
{
    ht_view view = view_of(self, self->kit->schedules[self->variant]->deliveries->pdata[delivery]);
    piece.end[HT_BAND] = view.region.end[HT_BAND];
    return ht_view_part(&view, &piece);
}

/* Moves the results out of the slot, which the patches will need. */
static bool make_room_for_patches(ht_worker *self, const ht_region *piece, GError **error)
{
    int64_t used = 0;
    if (!self->patched && !(self->patched = g_try_malloc(self->layouts[HT_CLEAN]->delivered_bytes)))
        return ht_fail(error, HT_FAILED, "out of memory for a tile; lower --memory");
    for (int i = 0; i < self->crew->sweep->delivery_count; i++) {
        ht_view held = result_of(self, i, *piece);
        int64_t bytes = ht_facts(held.type)->bytes;
        self->results[i] = ht_view_dense(self->patched + used, held.type, &held.region,
                                         held.stride[HT_X] == bytes);
        used += ht_round_up(ht_region_samples(&held.region) * bytes, HT_ALIGNMENT);
    }
    return true;
}

static bool compute_patch(ht_worker *self, const ht_patch *patch, GError **error)
{
    ht_region made = patch->region;
    for (int axis = HT_X; axis <= HT_Z && patch->is_flat; axis++)
        made.end[axis] = made.start[axis] + 1;
    if (!load(self, &made, HT_GENERAL, error) || !compute(self, true, true, error))
        return false;
    for (int i = 0; i < self->crew->sweep->delivery_count; i++) {
        ht_view from = result_of(self, i, made);
        ht_view_copy(&self->results[i], &from);
        if (patch->is_flat)
            ht_view_spread(&self->results[i], &patch->region);
    }
    return true;
}

/* The piece has been loaded for the clean variant. */
static bool compute_patched(ht_worker *self, const ht_region *piece, const GArray *patches,
                            GError **error)
{
    int64_t unpatched = ht_region_samples(piece);
    for (guint i = 0; i < patches->len; i++)
        unpatched -= ht_region_samples(&g_array_index(patches, ht_patch, i).region);
    if (!make_room_for_patches(self, piece, error) ||
        (unpatched && !compute(self, true, true, error)))
        return false;
    for (int i = 0; unpatched && i < self->crew->sweep->delivery_count; i++) {
        ht_view from = result_of(self, i, *piece);
        ht_view_copy(&self->results[i], &from);
    }
    for (guint i = 0; i < patches->len; i++)
        if (!compute_patch(self, &g_array_index(patches, ht_patch, i), error))
            return false;
    return true;
}

static bool compute_piece(ht_worker *self, const ht_region *piece, GError **error)
{
    if (!load(self, piece, ht_kit_usual_variant(self->kit), error))
        return false;
    if (needs_general(self)) {
        /* On a GPU a patch's launches would cost more than the kernels that they save. */
        g_autoptr(GArray) patches =
            self->kit->unit->style.serial
                ? ht_patches_find(self->kit->schedules[HT_CLEAN], piece, self->leaves,
                                  ht_sweep_flattens_voids(self->crew->sweep))
                : NULL;
        if (patches)
            return compute_patched(self, piece, patches, error);
        if (!load(self, piece, HT_GENERAL, error))
            return false;
    }
    for (int i = 0; i < self->crew->sweep->delivery_count; i++)
        self->results[i] = result_of(self, i, *piece);
    return compute(self, true, true, error);
}

/* The variants keep a fold's state in different places, so at an invalid sample it starts over. */
static bool compute_fold(ht_worker *self, const ht_region *piece, ht_axis axis, GError **error)
{
    ht_region part = *piece;
    ht_variant variant = ht_kit_usual_variant(self->kit);
    while (part.start[axis] < piece->end[axis]) {
        part.end[axis] =
            MIN(part.start[axis] + (axis == HT_Z ? self->piece[HT_Z] : 1), piece->end[axis]);
        if (!load(self, &part, variant, error))
            return false;
        if (needs_general(self)) {
            variant = HT_GENERAL;
            part.start[axis] = 0;
            continue;
        }
        if (!compute(self, part.start[axis] == 0, part.end[axis] == piece->end[axis], error))
            return false;
        part.start[axis] = part.end[axis];
    }
    self->results[0] = view_of(self, self->kit->schedules[variant]->deliveries->pdata[0]);
    self->results[0].region.start[axis] = 0;
    self->results[0].region.end[axis] = 1;
    return true;
}

static bool run_piece(ht_worker *self, const ht_region *piece, GError **error)
{
    const ht_crew *crew = self->crew;
    if (!self->slot) {
        self->slot =
            ht_engine_take_slot(crew->engine, self->kit->unit->device, self->layouts, error);
        ht_meter_lap(&self->meter, HT_STARTING);
    }
    self->device_failed = !self->slot;
    const ht_node *fold = ht_sweep_fold(crew->sweep);
    if (!self->slot || !(fold ? compute_fold(self, piece, ht_fold_axis(fold), error)
                              : compute_piece(self, piece, error)))
        return false;
    for (int i = 0; i < crew->sweep->delivery_count; i++) {
        const ht_sink *sink = crew->sweep->deliveries[i].sink;
        if (!sink->put(sink, &self->results[i], error))
            return false;
    }
    ht_meter_lap(&self->meter, HT_ENCODING);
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
