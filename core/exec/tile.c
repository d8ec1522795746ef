/* A tile is loaded for the clean variant and scanned. If it has no invalid sample, as most have
 * not, that is what runs. Otherwise it takes the general variant, for all of it or for patches. */
#include "exec/tile.h"

#include "base/type.h"
#include "exec/fault.h"
#include "exec/patches.h"
#include "exec/repeat.h"
#include "exec/scan.h"
#include "exec/spill.h"

/* The host's view of what the current tile has made of a leaf or a delivery. */
static ht_view view_of(const ht_worker *self, const ht_value *value)
{
    const ht_place *place = &self->layout->places[value->node->index];
    const ht_footprint *footprint = &self->footprints[value->node->index];
    int64_t bytes = ht_facts(value->type)->bytes, bands = value->node->image.bands;
    int64_t row = place->pitch * bytes, plane = row * place->rows;
    ht_view held = {(char *)self->workspace->host + place->host_offset, value->type,
                    footprint->held,
                    .stride = {bytes, row, plane * bands, row * place->frame_rows, plane}};
    if (value->interleaved) {
        held.stride[HT_X] = bytes * bands;
        held.stride[HT_Z] = plane;
        held.stride[HT_BAND] = bytes;
    }
    return ht_view_part(&held, &footprint->made);
}

static bool load_into(ht_worker *self, const ht_region *tile, ht_variant variant,
                      const ht_layout *layout, GError **error)
{
    const ht_schedule *schedule = self->on->schedules[variant];
    self->spectra_of = self->spectra_of == layout ? layout : NULL;
    self->variant = variant;
    self->layout = layout;
    ht_footprints_find(schedule, tile, self->footprints);
    for (guint i = 0; i < schedule->leaves->len; i++) {
        const ht_value *leaf = schedule->leaves->pdata[i];
        self->leaves[i] = view_of(self, leaf);
        const ht_source *source = g_hash_table_lookup(self->dispatch->sources, leaf->node->feed);
        if (!leaf->resident &&
            !ht_fetch_repeating(self->dispatch->cache, source, &leaf->node->image, leaf->wraps,
                                &self->leaves[i], error))
            return false;
    }
    ht_meter_lap(&self->meter, HT_DECODING);
    return true;
}

static bool load(ht_worker *self, const ht_region *tile, ht_variant variant, GError **error)
{
    return load_into(self, tile, variant, self->layouts[variant], error);
}

/* Whether what was loaded is more than its variant can take. */
static bool needs_general(const ht_worker *self)
{
    const GPtrArray *leaves = self->on->schedules[self->variant]->leaves;
    for (guint i = 0; i < leaves->len && self->variant == HT_CLEAN; i++) {
        const ht_value *leaf = leaves->pdata[i];
        const ht_feed *feed = leaf->node->feed;
        const ht_spill *spill =
            leaf->resident ? g_hash_table_lookup(self->dispatch->spills, feed) : NULL;
        if (spill ? spill->may_be_invalid && ht_feed_is_suspect(feed)
                  : ht_scan_for_invalid(feed, &self->leaves[i]))
            return true;
    }
    return false;
}

static bool compute(ht_worker *self, bool first, bool last, GError **error)
{
    const ht_schedule *schedule = self->on->schedules[self->variant];
    if (!schedule->stage_count)
        return true;
    const ht_build **known = &self->builds[self->variant];
    if (!*known) {
        *known = ht_compiled_build(self->on, self->variant, self->workspace->queue, error);
        ht_meter_lap(&self->meter, HT_STARTING);
    }
    const ht_build *build = *known;
    if (build) {
        ht_launching launching = {
            .workspace = self->workspace,
            .first_image =
                self->variant == HT_CLEAN ? (int)self->layouts[HT_GENERAL]->images->len : 0,
            .build = build,
            .plan = {schedule, self->layout, self->footprints, build->code.stage_codes,
                     (const int32_t *)build->tables.fields->data, first},
            .tasks = self->tasks,
            .collect = last,
            .spills = self->dispatch->spills,
            .has_spectra = self->spectra_of != NULL,
            .result = self->planned->spill,
            .is_general = self->variant == HT_GENERAL && self->on->schedules[HT_CLEAN]};
        self->device_failed = !ht_launch_tile(&launching, error);
        self->spectra_of = self->device_failed ? NULL : self->layout;
        ht_meter_lap(&self->meter, HT_COMPUTING);
        if (!self->device_failed && !ht_launch_check(&launching, error))
            return false;
    }
    self->device_failed |= !build;
    return !self->device_failed;
}

/* What the workspace holds of a delivery. A pass with aligned blocks makes more than the tile. */
static ht_view result_of(const ht_worker *self, int delivery, ht_region tile)
{
    ht_view view = view_of(self, self->on->schedules[self->variant]->deliveries->pdata[delivery]);
    tile.end[HT_BAND] = view.region.end[HT_BAND];
    return ht_view_part(&view, &tile);
}

/* Moves the results out of the workspace, which the patches will need. */
static bool make_room_for_patches(ht_worker *self, const ht_region *tile, GError **error)
{
    int64_t used = 0;
    if (!self->patched && !(self->patched = g_try_malloc(self->layouts[HT_CLEAN]->delivered_bytes)))
        return ht_fail(error, HT_FAILED, "out of memory for a tile; lower the `memory` option");
    for (int i = 0; i < self->planned->sweep.delivery_count; i++) {
        ht_view held = result_of(self, i, *tile);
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
    /* In the tile's layout its rows would lie far apart, in memory that is not in the cache. */
    const int64_t size[] = {ht_extent(&made, HT_X), ht_extent(&made, HT_Y), ht_extent(&made, HT_Z),
                            ht_extent(&made, HT_T)};
    g_autoptr(ht_layout) own = ht_layout_new(self->on->schedules[HT_GENERAL], size);
    const ht_layout *layout =
        own->arena_bytes <= self->workspace->arena_bytes ? own : self->layouts[HT_GENERAL];
    if (!load_into(self, &made, HT_GENERAL, layout, error) || !compute(self, true, true, error))
        return false;
    for (int i = 0; i < self->planned->sweep.delivery_count; i++) {
        ht_view from = result_of(self, i, made);
        ht_view_copy(&self->results[i], &from);
        if (patch->is_flat)
            ht_view_spread(&self->results[i], &patch->region);
    }
    return true;
}

/* The tile has been loaded for the clean variant. */
static bool compute_patched(ht_worker *self, const ht_region *tile, const GArray *patches,
                            GError **error)
{
    int64_t unpatched = ht_region_samples(tile);
    for (guint i = 0; i < patches->len; i++)
        unpatched -= ht_region_samples(&g_array_index(patches, ht_patch, i).region);
    if (!make_room_for_patches(self, tile, error) ||
        (unpatched && !compute(self, true, true, error)))
        return false;
    for (int i = 0; unpatched && i < self->planned->sweep.delivery_count; i++) {
        ht_view from = result_of(self, i, *tile);
        ht_view_copy(&self->results[i], &from);
    }
    for (guint i = 0; i < patches->len; i++)
        if (!compute_patch(self, &g_array_index(patches, ht_patch, i), error))
            return false;
    return true;
}

/* On a GPU a patch's launches would cost more than the kernels that they save. A patch of a Fourier
 * transform would need a spectrum of its own. */
static GArray *find_patches(ht_worker *self, const ht_region *tile)
{
    const ht_schedule *general = self->on->schedules[HT_GENERAL];
    if (!general->style.serial || general->has_fourier || ht_extent(tile, HT_T) > 1)
        return NULL;
    return ht_patches_find(self->on->schedules[HT_CLEAN], tile, self->leaves,
                           self->planned->flattens_voids);
}

static bool compute_plain(ht_worker *self, const ht_region *tile, GError **error)
{
    if (!load(self, tile, ht_usual_variant(self->on->schedules), error))
        return false;
    if (needs_general(self)) {
        g_autoptr(GArray) patches = find_patches(self, tile);
        if (patches)
            return compute_patched(self, tile, patches, error);
        if (!load(self, tile, HT_GENERAL, error))
            return false;
    }
    for (int i = 0; i < self->planned->sweep.delivery_count; i++)
        self->results[i] = result_of(self, i, *tile);
    return compute(self, true, true, error);
}

/* The variants keep a fold's state in different places, so at an invalid sample it starts over. */
static bool compute_fold(ht_worker *self, const ht_region *tile, ht_axis axis, GError **error)
{
    ht_region part = *tile;
    ht_variant variant = ht_usual_variant(self->on->schedules);
    while (part.start[axis] < tile->end[axis]) {
        part.end[axis] = MIN(part.start[axis] + self->most[axis], tile->end[axis]);
        if (!load(self, &part, variant, error))
            return false;
        if (needs_general(self)) {
            variant = HT_GENERAL;
            part.start[axis] = 0;
            continue;
        }
        if (!compute(self, part.start[axis] == 0, part.end[axis] == tile->end[axis], error))
            return false;
        part.start[axis] = part.end[axis];
    }
    self->results[0] = view_of(self, self->on->schedules[variant]->deliveries->pdata[0]);
    self->results[0].region.start[axis] = 0;
    self->results[0].region.end[axis] = 1;
    return true;
}

bool ht_tile_compute(ht_worker *self, const ht_region *tile, GError **error)
{
    const ht_node *fold = self->planned->sweep.fold;
    return fold ? compute_fold(self, tile, ht_fold_axis(fold), error)
                : compute_plain(self, tile, error);
}
