/* Most of a target is the output's image. The rest says how that image relates to the files that it
 * was made from, so that a writer can tell which of their metadata is still true. */
#include "job/target.h"

#include <inttypes.h>

static void *keep(GPtrArray *memory, const void *data, size_t bytes)
{
    void *copy = g_memdup2(data, bytes);
    g_ptr_array_add(memory, copy);
    return copy;
}

static const ht_units *keep_units(GPtrArray *memory, const ht_image *image)
{
    ht_units *units = keep(memory, image->units, image->bands * sizeof *units);
    for (int band = 0; band < image->bands; band++) {
        const float *curve = units[band].curve;
        if (curve && band > 0 && curve == image->units[band - 1].curve)
            units[band].curve = units[band - 1].curve;
        else if (curve)
            units[band].curve = keep(memory, curve, units[band].curve_count * sizeof *curve);
    }
    return units;
}

static const ht_foreign_source *find_foreign(const ht_node *result, const ht_inputs *inputs,
                                             int64_t image, GPtrArray *memory)
{
    ht_foreign_source *found = g_new0(ht_foreign_source, result->image.bands);
    g_ptr_array_add(memory, found);
    for (int band = 0; band < result->image.bands; band++) {
        const ht_foreign_band *foreign = &result->lineage.foreign[band];
        if (foreign->band >= 0)
            found[band] = (ht_foreign_source){ht_inputs_image(inputs, foreign->origin, image),
                                              foreign->band, foreign->new_units};
    }
    return found;
}

/* The input's own depth is asked for if the samples are still its quantity, in its type. */
static int choose_bits(const ht_target *target, const ht_output_options *options)
{
    if (options->bit)
        return 1;
    bool as_input = !options->type && !options->rescale && target->lineage.same_meaning &&
                    target->image.type == target->origin->image.type;
    return as_input ? target->origin->bits : 8 * ht_facts(target->image.type)->bytes;
}

ht_target ht_target_describe(const ht_output *made, const ht_output_options *options,
                             const ht_inputs *inputs, int64_t image, GPtrArray *memory)
{
    const ht_node *result = made->result;
    ht_target target = {.image = made->image,
                        .masked = made->mask != NULL,
                        .origin = ht_inputs_image(inputs, result->lineage.origin, image),
                        .lineage = result->lineage,
                        .orientation = result->orientation};
    bool rescaled = made->image.white != result->image.white;
    ht_lineage *lineage = &target.lineage;
    lineage->same_values &= made->pixels->feed != NULL;
    lineage->same_meaning &= !rescaled;
    lineage->rescaled |= rescaled;
    lineage->new_units |= rescaled;
    if (lineage->foreign && !rescaled)
        target.foreign = find_foreign(result, inputs, image, memory);
    if (made->image.colour == HT_LAB && !ht_lab_survives(result->image.type, made->image.type))
        target.image.colour = HT_GRAY;
    target.bits = choose_bits(&target, options);

    /* Nothing may point into the graph. A profile or a system that is still there is the origin's.
     */
    lineage->foreign = NULL;
    lineage->bands = keep(memory, lineage->bands, made->image.bands * sizeof *lineage->bands);
    target.image.units = keep_units(memory, &made->image);
    target.image.profile = made->image.profile ? target.origin->image.profile : NULL;
    target.image.system = target.origin->image.system;
    return target;
}

/* ---- Regions ---- */

static ht_region with_ends(ht_region region, const ht_image *image)
{
    ht_region whole = ht_region_of(image);
    for (int axis = 0; axis < HT_AXES; axis++)
        region.end[axis] = region.end[axis] ? region.end[axis] : whole.end[axis];
    return region;
}

bool ht_target_crop(ht_target *target, ht_region *region, GError **error)
{
    ht_image *image = &target->image;
    const ht_region whole = ht_region_of(image);
    *region = with_ends(*region, image);
    for (int axis = HT_X; axis <= HT_T; axis++)
        if (region->start[axis] < 0 || region->end[axis] > whole.end[axis] ||
            ht_extent(region, axis) < 1)
            return ht_fail(error, HT_REFUSED,
                           "the region must lie inside the result, which runs from 0 to %" PRId64
                           " along %c",
                           whole.end[axis] - 1, "xyzt"[axis]);
    ht_target_narrow(target, region);
    return true;
}

void ht_target_narrow(ht_target *target, const ht_region *region)
{
    ht_image *image = &target->image;
    target->some_planes =
        ht_extent(region, HT_Z) < image->depth || ht_extent(region, HT_T) < image->frames;
    image->width = ht_extent(region, HT_X);
    image->height = ht_extent(region, HT_Y);
    image->depth = ht_extent(region, HT_Z);
    image->frames = ht_extent(region, HT_T);
    if (region->start[HT_X] || region->start[HT_Y]) {
        const double shift[6] = {(double)region->start[HT_X], 1, 0,
                                 (double)region->start[HT_Y], 0, 1};
        ht_map_compose(image->ground, shift);
        ht_map_compose(target->lineage.map, shift);
    }
}

bool ht_target_matches(const ht_target *target, const ht_region *region, const ht_output *made)
{
    const ht_region expected = ht_region_of(&target->image), whole = ht_region_of(&made->image);
    const ht_region part = with_ends(*region, &made->image);
    for (int axis = 0; axis < HT_AXES; axis++)
        if (ht_extent(&part, axis) != expected.end[axis] || part.end[axis] > whole.end[axis])
            return false;
    return made->image.type == target->image.type && (made->mask != NULL) == target->masked;
}
