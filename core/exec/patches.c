/* Halves a tile again and again, and keeps a division wherever its parts cost less to compute than
 * the whole. */
#include "exec/patches.h"

#include "exec/scan.h"

enum {
    SIDE_STEP = 16,
    LEAST_TILE_PIXELS = 256 * 256, /* a smaller one does not earn a second program's build */
    PATCH_COST = 8192              /* samples' worth, for a launch */
};
/* Of the cost of the whole tile, since the clean build runs as well. */
#define MOST_PATCHED 0.5

typedef struct search {
    const ht_schedule *schedule;
    const ht_view *leaves;
    bool flattens_voids;
    ht_footprint *footprints;
    GArray *patches;
} search;

typedef struct survey {
    double cost;
    bool has_invalid, is_void;
} survey;

/* An axis along which the region reads a border, or -1. */
static int border_axis(const search *self)
{
    for (int i = 0; i < self->schedule->value_count; i++)
        for (int axis = HT_X; axis <= HT_T; axis++)
            if (ht_extent(&self->footprints[i].held, axis) !=
                ht_extent(&self->footprints[i].made, axis))
                return axis;
    return -1;
}

static survey look_at(const search *self, const ht_region *region)
{
    ht_footprints_find(self->schedule, region, self->footprints);
    survey found = {PATCH_COST, false, self->flattens_voids};
    for (guint i = 0; i < self->schedule->leaves->len; i++) {
        const ht_node *leaf = ((const ht_value *)self->schedule->leaves->pdata[i])->node;
        ht_view read = ht_view_part(&self->leaves[i], &self->footprints[leaf->index].made);
        found.cost += (double)ht_region_samples(&read.region);
        found.has_invalid = found.has_invalid || ht_scan_for_invalid(leaf->feed, &read);
        found.is_void = found.is_void && ht_scan_is_void(leaf->feed, &read);
    }
    return found;
}

/* Adds the cheapest patches that it finds for the region, and returns their cost. `found` is what
 * look_at has just seen there. */
static double cover(search *self, const ht_region *region, survey found)
{
    if (!found.has_invalid)
        return 0;
    ht_axis axis = ht_extent(region, HT_X) > ht_extent(region, HT_Y) ? HT_X : HT_Y;
    /* A border could break a void, so that side is cut off. */
    int border = found.is_void ? border_axis(self) : -1;
    if (border >= 0) {
        axis = border;
        found.is_void = false;
    }
    if (!found.is_void && axis < HT_Z && ht_extent(region, axis) > 2 * SIDE_STEP) {
        guint before = self->patches->len;
        ht_region first = *region, second = *region;
        first.end[axis] = second.start[axis] += ht_round_up(ht_extent(region, axis) / 2, SIDE_STEP);
        double cost = cover(self, &first, look_at(self, &first));
        cost += cover(self, &second, look_at(self, &second));
        if (cost < found.cost)
            return cost;
        g_array_set_size(self->patches, before);
    }
    g_array_append_vals(self->patches, &(ht_patch){*region, found.is_void}, 1);
    return found.is_void ? PATCH_COST : found.cost;
}

/* A patch fetches its samples anew, and a stream that has moved on would have to start again. */
static bool reads_a_stream(const ht_schedule *schedule)
{
    for (guint i = 0; i < schedule->leaves->len; i++) {
        const ht_value *leaf = schedule->leaves->pdata[i];
        if (leaf->node->feed->blocking.access == HT_ACCESS_STREAMED)
            return true;
    }
    return false;
}

GArray *ht_patches_find(const ht_schedule *clean, const ht_region *tile, const ht_view *leaves,
                        bool flattens_voids)
{
    if (ht_extent(tile, HT_X) * ht_extent(tile, HT_Y) < LEAST_TILE_PIXELS || reads_a_stream(clean))
        return NULL;
    g_autofree ht_footprint *footprints = g_new(ht_footprint, clean->value_count);
    g_autoptr(GArray) patches = g_array_new(FALSE, FALSE, sizeof(ht_patch));
    search self = {clean, leaves, flattens_voids, footprints, patches};
    survey whole = look_at(&self, tile);
    return cover(&self, tile, whole) < MOST_PATCHED * whole.cost ? g_steal_pointer(&patches) : NULL;
}
