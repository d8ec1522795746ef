/* All of this follows from the target's lineage, whose map says where each of its points lies in
 * the joined image. */
#include "job/joined/parts.h"

#include <math.h>

#include "job/target.h"

/* Whether the joined image has turned the part's samples into physical values. */
static bool is_unpacked(const ht_input *joined, const ht_input *donor, const ht_part *part)
{
    for (int band = 0; donor->image.units && joined->image.units && band < donor->image.bands;
         band++)
        if (ht_units_are_packed(&donor->image.units[band]) &&
            !ht_units_are_packed(&joined->image.units[part->region.start[HT_BAND] + band]))
            return true;
    return false;
}

void ht_target_rebase(ht_target *target, const ht_input *donor, const ht_part *part,
                      GPtrArray *memory)
{
    const ht_input *joined = target->origin;
    const ht_region *region = &part->region;
    ht_lineage *lineage = &target->lineage;
    target->origin = donor;
    target->some_planes |=
        target->image.depth != donor->image.depth || target->image.frames != donor->image.frames;
    lineage->map[0] -= (double)region->start[HT_X];
    lineage->map[3] -= (double)region->start[HT_Y];
    lineage->same_values = false;
    lineage->rescaled |= is_unpacked(joined, donor, part);
    if (donor->image.bands == joined->image.bands)
        return;
    int *bands = g_new(int, target->image.bands);
    g_ptr_array_add(memory, bands);
    for (int i = 0; i < target->image.bands; i++) {
        int64_t band = (lineage->bands ? lineage->bands[i] : i) - region->start[HT_BAND];
        bands[i] = band >= 0 && band < donor->image.bands ? (int)band : -1;
    }
    lineage->bands = bands;
}

/* ---- Boxes ---- */

static bool is_turned(const double map[6])
{
    return map[1] == 0 && map[5] == 0;
}

static bool keeps_bands(const ht_target *target, const ht_input *joined)
{
    const int *bands = target->lineage.bands;
    for (int i = 0; bands && i < target->image.bands; i++)
        if (bands[i] >= 0 && bands[i] != i)
            return false;
    return target->image.bands == joined->image.bands;
}

/* What stands in the way, or NULL. */
static const char *obstacle(const ht_target *target, const ht_input *joined, ht_join join)
{
    const ht_image *origin = &target->origin->image;
    const double *map = target->lineage.map;
    bool has_moved_planes = join == HT_JOIN_Z
                                ? target->lineage.moved_axes >> HT_Z & 1
                                : join == HT_JOIN_T && target->lineage.moved_axes >> HT_T & 1;
    if (has_moved_planes || (target->lineage.resliced && join == HT_JOIN_MOSAIC))
        return "moved or resampled the planes";
    if (join == HT_JOIN_Z)
        return target->image.depth != joined->image.depth ? "changed the number of planes" : NULL;
    if (join == HT_JOIN_T)
        return target->image.frames != joined->image.frames ? "changed the number of time points"
                                                            : NULL;
    if (join == HT_JOIN_BANDS)
        return keeps_bands(target, joined) ? NULL : "added, dropped or moved bands";
    if (origin->width != joined->image.width || origin->height != joined->image.height)
        return "made the result from another input than the mosaic";
    return is_turned(map) || (map[2] == 0 && map[4] == 0) ? NULL : "rotated or sheared the mosaic";
}

bool ht_parts_check(const ht_target *target, const ht_input *joined, ht_join join, GError **error)
{
    const char *what = obstacle(target, joined, join);
    return !what ||
           ht_fail(error, HT_REFUSED,
                   "split = inputs needs a result for each input, but a step has %s; leave "
                   "out `split` to write one file",
                   what);
}

ht_region ht_part_box(const ht_target *target, const ht_part *part, ht_join join)
{
    const ht_region whole = ht_region_of(&target->image);
    ht_region box = whole;
    if (join != HT_JOIN_MOSAIC) {
        ht_axis axis = ht_join_axis(join);
        box.start[axis] = part->region.start[axis];
        box.end[axis] = part->region.end[axis];
        return box;
    }
    /* A pixel goes to the sheet in which its centre lies, so sheets that met still meet. */
    for (int axis = HT_X; axis <= HT_Y; axis++) {
        const double *row = target->lineage.map + (axis == HT_X ? 0 : 3);
        int own = is_turned(target->lineage.map) ? HT_X + HT_Y - axis : axis;
        double a = ceil(((double)part->region.start[axis] - row[0]) / row[1 + own] - 0.5);
        double b = ceil(((double)part->region.end[axis] - row[0]) / row[1 + own] - 0.5);
        box.start[own] = (int64_t)CLAMP(fmin(a, b), 0, (double)whole.end[own]);
        box.end[own] = (int64_t)CLAMP(fmax(a, b), 0, (double)whole.end[own]);
    }
    return box;
}

/* A joined image has the colours of its first part, and takes the bands of the rest as plain ones.
 */
static void keep_bands(ht_target *target, const ht_region *box, const ht_input *donor,
                       GPtrArray *memory)
{
    ht_image *image = &target->image;
    int64_t first = box->start[HT_BAND];
    image->bands = (int)ht_extent(box, HT_BAND);
    image->units += first;
    image->scaled = false;
    int *bands = g_new(int, image->bands);
    g_ptr_array_add(memory, bands);
    for (int i = 0; i < image->bands; i++) {
        image->scaled |= ht_units_are_packed(&image->units[i]);
        bands[i] = target->lineage.bands ? target->lineage.bands[first + i] : (int)first + i;
    }
    target->lineage.bands = bands;
    target->labels = target->labels ? target->labels + first : NULL;
    target->foreign = target->foreign ? target->foreign + first : NULL;
    if (first == 0)
        return;
    image->colour = donor->image.colour == HT_RGB ? HT_RGB : HT_GRAY;
    image->alpha = -1;
    image->premultiplied = false;
    image->profile = NULL;
}

ht_target ht_part_target(const ht_target *target, const ht_region *box, const ht_input *donor,
                         const ht_part *part, GPtrArray *memory)
{
    ht_target own = *target;
    ht_target_narrow(&own, box);
    if (ht_extent(box, HT_BAND) < own.image.bands)
        keep_bands(&own, box, donor, memory);
    const ht_input *origin = own.origin;
    if (own.lineage.origin == 0) {
        own.some_planes = false;
        ht_target_rebase(&own, donor, part, memory);
    } else if (origin->parts) {
        ht_target_rebase(&own, origin->first, origin->parts, memory);
    }
    return own;
}
