/* Makes the leaf of an input, gives it the scale, offset and orientation that the file and the keys
 * of [source] state, and adds the passes that turn its nodata value or mask into NaN. From there
 * on, NaN is the only kind of invalid sample. */
#include "graph/input.h"

#include <math.h>

#include "base/holes.h"
#include "base/image.h"
#include "base/type.h"
#include "formats/crs.h"
#include "graph/shown.h"

static ht_feed feed_from(const ht_source *source, int origin)
{
    return (ht_feed){.step = origin,
                     .whole = source->whole,
                     .type = source->type,
                     .blocking = source->blocking,
                     .valid = !ht_facts(source->type)->is_float};
}

/* A graph may outlive the file that it was built for. */
static void keep_metadata(ht_graph *graph, ht_image *image)
{
    ht_system *system = &image->system;
    image->profile = ht_graph_keep(graph, image->profile, image->profile_bytes);
    system->keys = ht_graph_keep(graph, system->keys, system->key_words * sizeof *system->keys);
    system->numbers =
        ht_graph_keep(graph, system->numbers, system->number_count * sizeof *system->numbers);
    system->text = ht_graph_keep_text(graph, system->text);
}

static ht_node *add_leaf(ht_graph *graph, const char *step, const ht_image *image, ht_feed feed)
{
    bool precise = graph->precision == HT_PRECISION_AUTO ? ht_type_needs_double(image->type)
                                                         : graph->precision == HT_PRECISION_DOUBLE;
    ht_node *leaf =
        ht_graph_add(graph, &(ht_node){.image = *image,
                                       .step = step,
                                       .lineage = {.origin = feed.step,
                                                   .map = {0, 1, 0, 0, 0, 1},
                                                   .same_values = true,
                                                   .same_meaning = true},
                                       .within_input = true,
                                       .precise = precise,
                                       .feed = ht_graph_keep(graph, &feed, sizeof feed)});
    keep_metadata(graph, &leaf->image);
    ht_graph_set_units(graph, &leaf->image, NULL);
    leaf->image.may_be_invalid = !feed.valid;
    leaf->declares_invalid = leaf->image.may_be_invalid && image->has_nodata;
    return leaf;
}

static ht_node *add_marking(ht_graph *graph, const ht_node *input, ht_pass pass)
{
    pass.inputs[0] = &input->image;
    pass.policy = HT_OWN;
    pass.flags = HT_SELECTS | HT_MAKES_INVALID;
    pass.holds = input->image.holds;
    ht_node *node = ht_graph_add_core(graph, input->step, pass);
    node->marks = node->lineage.same_values = true;
    node->wide |= ht_type_needs_double(input->image.type);
    return node;
}

static ht_node *add_mask(ht_graph *graph, const ht_node *input, const ht_source *source)
{
    ht_image image = {.width = input->image.width,
                      .height = input->image.height,
                      .depth = ht_extent(&source->whole, HT_Z),
                      .frames = ht_extent(&source->whole, HT_T),
                      .bands = (int)ht_extent(&source->whole, HT_BAND),
                      .type = HT_UINT8,
                      .holds = HT_UINT8,
                      .alpha = -1};
    ht_feed feed = feed_from(source, input->lineage.origin);
    feed.mask = feed.has_nodata = true;
    const ht_node *mask = add_leaf(graph, input->step, &image, feed);
    ht_node *node = add_marking(graph, input, (ht_pass){.name = "mask", .inputs[1] = &mask->image});
    node->spares = input->image.alpha >= 0;
    return node;
}

ht_node *ht_graph_mark_nodata(ht_graph *graph, const ht_node *leaf)
{
    const ht_image *image = &leaf->image;
    double range[2] = {leaf->feed->nodata};
    bool is_range = ht_nodata_magnitudes(image->type, leaf->feed->nodata, range);
    ht_node *node =
        add_marking(graph, leaf,
                    (ht_pass){.name = "nodata",
                              .defines = {ht_spared_band(image), {"RANGE", is_range}},
                              .constants = {{"lowest", range[0]}, {"highest", range[1]}}});
    node->spares = image->alpha >= 0;
    /* Holes that the file does not declare are like NaN, and give the output no nodata value. */
    if (!image->has_nodata && leaf->feed->step != HT_FROM_SPILL) {
        node->pass.flags &= ~HT_MAKES_INVALID;
        ht_node_update_validity(node);
    }
    return node;
}

static ht_node *mark_nodata_pixel(ht_graph *graph, const ht_node *leaf, const double *values)
{
    ht_node *node =
        add_marking(graph, leaf,
                    (ht_pass){.name = "nodata_pixel",
                              .tables = {{"values", HT_FLOAT64, leaf->image.bands, values}}});
    node->spares = true;
    return node;
}

static double pick(const ht_band_list *list, int band, double otherwise)
{
    return list->count == 1     ? list->numbers[0]
           : band < list->count ? list->numbers[band]
                                : otherwise;
}

/* The units of one band, after the keys of [source]. */
static ht_units units_of(const ht_input *input, const ht_source_options *options, int band)
{
    const ht_image *image = &input->image;
    ht_units units = image->units ? image->units[band] : HT_PLAIN_UNITS;
    if (options->scale.count || options->offset.count)
        units = (ht_units){.scale = units.scale, .offset = units.offset, .metres = units.metres};
    units.scale = pick(&options->scale, band, units.scale);
    units.offset = pick(&options->offset, band, units.offset);
    return units;
}

static bool check_list(const char *key, const ht_band_list *list, const ht_image *image,
                       GError **error)
{
    int wanted = image->bands - (image->alpha == image->bands - 1);
    if (list->count <= 1 || list->count == wanted || list->count == image->bands)
        return true;
    return ht_fail(error, HT_REFUSED,
                   "%s has %d numbers and the image has %d band%s; give one number, with a decimal "
                   "point, or one for each band",
                   key, list->count, wanted, wanted > 1 ? "s" : "");
}

static void describe_units(ht_graph *graph, ht_node *leaf, const ht_input *input,
                           const ht_source_options *options)
{
    g_autofree ht_units *units = g_new(ht_units, leaf->image.bands);
    for (int band = 0; band < leaf->image.bands; band++) {
        ht_units *own = &units[band];
        *own = units_of(input, options, band);
        if (own->curve && band > 0 && own->curve == input->image.units[band - 1].curve)
            own->curve = own[-1].curve;
        else if (own->curve)
            own->curve = ht_graph_keep(graph, own->curve, own->curve_count * sizeof *own->curve);
    }
    ht_graph_set_units(graph, &leaf->image, units);
    leaf->lineage.rescaled = options->scale.count || options->offset.count;
    leaf->image.stays_packed = options->unscale == HT_NEVER;
    leaf->physical_white = options->white;
}

/* Gives the leaf the measures that the file and the keys of [source] state. */
static bool describe_spacing(ht_node *leaf, const ht_input *input, const ht_source_options *options,
                             GError **error)
{
    ht_image *image = &leaf->image;
    const double *size = options->pixel_size;
    const int64_t full[2] = {input->full_width, input->full_height};
    for (int axis = HT_X; axis <= HT_Y; axis++)
        leaf->print_metres[axis] =
            input->print_metres[axis] *
            (full[axis] ? (double)full[axis] / (double)ht_region_of(image).end[axis] : 1);
    leaf->lineage.new_interval = options->frame_interval > 0;
    image->frame_seconds =
        leaf->lineage.new_interval ? options->frame_interval : input->frame_seconds;
    if (!size[HT_X])
        return true;
    if (image->georeferenced && (image->unit_degrees || ht_crs_unit_metres(image)))
        return ht_fail(
            error, HT_REFUSED,
            "the image's georeferencing gives its pixel size, so leave out pixel_size; to "
            "resample it, set `resolution`");
    for (int axis = HT_X; axis <= HT_Z; axis++)
        image->voxel[axis] = size[axis] ? size[axis] : image->voxel[axis];
    image->aspect = size[HT_Y] / size[HT_X];
    leaf->lineage.new_voxel = true;
    return true;
}

static void find_nodata(ht_feed *feed, const ht_input *input, const ht_source_options *options)
{
    const ht_image *image = &input->image;
    /* A tile can hold a nodata pixel only if it holds the value of that pixel's first band. */
    feed->nodata = input->nodata_pixel ? input->nodata_pixel[0]
                                       : ht_hole_marker(image->type, image->has_nodata,
                                                        image->nodata, options->nodata_choice);
    feed->has_nodata = input->nodata_pixel || !isnan(feed->nodata);
}

const ht_node *ht_graph_add_input(ht_graph *graph, const char *step, int origin,
                                  const ht_input *input, const ht_source_options *options,
                                  GError **error)
{
    const ht_image *image = &input->image;
    if (!check_list("scale", &options->scale, image, error) ||
        !check_list("offset", &options->offset, image, error))
        return NULL;
    ht_feed feed = feed_from(&input->pixels, origin);
    find_nodata(&feed, input, options);
    ht_node *leaf = add_leaf(graph, step, image, feed);
    describe_units(graph, leaf, input, options);
    if (!describe_spacing(leaf, input, options, error))
        return NULL;
    /* A GIS places the pixels of a GeoTIFF by its transform, and ignores the tag. */
    if (options->orient == HT_ALWAYS ||
        (options->orient == HT_WHEN_NEEDED && !ht_image_is_placed(image)))
        leaf->orientation = input->orientation > 1 ? input->orientation : 0;

    const ht_node *node = input->nodata_pixel ? mark_nodata_pixel(graph, leaf, input->nodata_pixel)
                          : feed.has_nodata   ? ht_graph_mark_nodata(graph, leaf)
                                              : leaf;
    if (input->mask)
        node = add_mask(graph, node, input->mask);
    if (options->orient == HT_ALWAYS)
        node = ht_graph_upright(graph, node);
    if (options->unscale != HT_ALWAYS || !node->image.scaled)
        return node;
    ht_node *physical = (ht_node *)ht_graph_unpack(graph, node);
    physical->packed = NULL; /* its results are not packed again */
    return physical;
}
