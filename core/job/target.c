/* Most of a target is the output's image. The rest says how that image relates to the files that it
 * was made from, so that a writer can tell which of their metadata is still true. */
#include "job/target.h"

#include <inttypes.h>

#include "formats/target.h"

/* ---- Labels ----
 *
 * Each band starts with the label of the input's band that it carries, less what the steps have
 * made untrue: a name lasts while the samples are the same quantity, a unit while they are in that
 * unit, and a channel's colour for as long as the channel. The keys of [output] then override that.
 */

/* A copy of the text that any format can store: XML has no place for control characters. */
static const char *keep_text(GPtrArray *memory, const char *text)
{
    if (!text || !*text)
        return NULL;
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *kept = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar letter = g_utf8_get_char(at);
        bool is_text = !g_unichar_iscntrl(letter) && letter != 0xfffe && letter != 0xffff;
        g_string_append_unichar(kept, is_text ? letter : ' ');
    }
    g_ptr_array_add(memory, kept->str);
    return g_string_free(kept, FALSE);
}

static ht_band_label label_of(const ht_input *input, int band)
{
    return input->labels && band >= 0 ? input->labels[band] : (ht_band_label){0};
}

/* `rescale` changes the unit, but not what the bands are called. So names follow `lineage`, which
 * is that of the result before it is stored. */
static ht_band_label inherit(const ht_target *target, const ht_lineage *lineage, bool rescaled,
                             const ht_inputs *inputs, int64_t image, int band)
{
    const ht_foreign_band *foreign = lineage->foreign ? &lineage->foreign[band] : NULL;
    bool is_foreign = foreign && foreign->band >= 0;
    ht_band_label label =
        is_foreign ? label_of(ht_inputs_image(inputs, foreign->origin, image), foreign->band)
                   : label_of(target->origin, ht_target_origin_band(target, band));
    if (!is_foreign && !lineage->same_meaning)
        label.name = NULL;
    if (rescaled || (is_foreign ? foreign->new_units : lineage->new_units))
        label.unit = NULL;
    return label;
}

static const char *text_for(const ht_text_list *list, int index, const char *otherwise)
{
    return index < list->count && list->texts[index] ? list->texts[index] : otherwise;
}

static void apply_keys(ht_band_label *label, const ht_output_options *options,
                       const ht_image *image, int band)
{
    label->name = text_for(&options->names, band, label->name);
    bool shares_unit = options->unit.count == 1 && band != image->alpha;
    label->unit = text_for(&options->unit, shares_unit ? 0 : band, label->unit);
    if (!ht_output_colours_channels(options, image))
        return;
    label->has_colour = true;
    for (int i = 0; i < 3; i++)
        label->colour[i] = options->palette.entries[band].colour[i];
}

/* Values that the key leaves out are black. */
static void choose_palette(ht_target *target, const ht_output_options *options, GPtrArray *memory)
{
    ht_image *image = &target->image;
    if (!options->palette.count) {
        bool holds = image->colour == HT_PALETTE && image->type == target->origin->image.type;
        target->palette = holds ? target->origin->palette : NULL;
        target->palette_bits = holds ? target->origin->bits : 0;
        return;
    }
    image->colour = ht_output_colours_channels(options, image) ? HT_GRAY : HT_PALETTE;
    if (image->colour == HT_GRAY)
        return;
    size_t size = (size_t)1 << target->bits;
    uint16_t *palette = g_new0(uint16_t, 3 * size);
    g_ptr_array_add(memory, palette);
    for (int i = 0; i < options->palette.count; i++) {
        const ht_palette_entry *entry = &options->palette.entries[i];
        for (size_t colour = 0; colour < 3; colour++)
            palette[colour * size + entry->value] = entry->colour[colour] * 257;
    }
    target->palette = palette;
    target->palette_bits = target->bits;
    image->categorical = true;
}

/* Sets `labels`, `palette` and `frame_seconds`, once the target has its lineage and depth. */
static void label_target(ht_target *target, const ht_output *made, const ht_output_options *options,
                         const ht_inputs *inputs, int64_t image, GPtrArray *memory)
{
    const ht_node *result = made->result;
    bool rescaled = made->image.white != result->image.white, any = false;
    g_autofree ht_band_label *labels = g_new(ht_band_label, target->image.bands);
    for (int band = 0; band < target->image.bands; band++) {
        ht_band_label *label = &labels[band];
        *label = inherit(target, &result->lineage, rescaled, inputs, image, band);
        apply_keys(label, options, &target->image, band);
        label->name = keep_text(memory, label->name);
        label->unit = keep_text(memory, label->unit);
        any |= label->name || label->unit || label->has_colour;
    }
    if (any) {
        target->labels = labels;
        g_ptr_array_add(memory, g_steal_pointer(&labels));
    }
    choose_palette(target, options, memory);
    target->frame_seconds = target->image.frames > 1 ? target->image.frame_seconds : 0;
}

/* ---- The description ---- */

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
    bool as_input = !options->type && !options->rescale && !ht_output_is_packed(options) &&
                    !options->palette.count && target->lineage.same_meaning &&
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
                        .orientation = result->orientation,
                        .some_planes = result->lineage.moved_axes != 0};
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
    if (ht_target_same_values(&target) && ht_target_same_bands(&target))
        target.nodata_pixel = target.origin->nodata_pixel;
    /* Samples that were packed as asked already may have been so in a way that GDAL ignores. */
    lineage->rescaled |= ht_output_is_packed(options);
    target.joined = target.origin->part_count > 1 && !(options->split && lineage->origin == 0);
    label_target(&target, made, options, inputs, image, memory);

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
    target->some_planes |=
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
