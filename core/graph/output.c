/* Chooses an output's packing, type and nodata value, and adds the passes that pack, round,
 * saturate and fill in that value. Samples that no step has touched go through with no pass at all.
 */
#include "graph/output.h"

#include <math.h>

#include "base/type.h"
#include "graph/shown.h"

/* The next value of `type` after `value`, up or down; where there is none, the one before. */
static double beside(ht_type type, double value, double direction)
{
    const ht_type_facts *facts = ht_facts(type);
    if (value >= facts->highest || value <= facts->lowest)
        direction = value > 0 ? -1 : 1;
    double step = facts->is_float ? fabs(nextafter(value, direction * INFINITY) - value) : 1;
    if (type == HT_FLOAT32 && fabs(value) < 0x1p-126)
        step = 0x1p-126; /* a device may flush anything smaller to zero */
    while (ht_sample_round(type, value + direction * step) == value)
        step *= 2;
    return ht_sample_round(type, value + direction * step);
}

static bool choose_nodata(ht_image *image, const ht_node *result, const ht_output_options *options,
                          GError **error)
{
    const ht_type_facts *facts = ht_facts(image->type);
    if (options->nodata_choice == HT_NODATA_VALUE) {
        image->has_nodata = true;
        image->nodata = ht_sample_round(image->type, options->nodata);
        if (facts->is_float
                ? fabs(options->nodata) > facts->highest * (1 + 1e-6) && isfinite(options->nodata)
                : image->nodata != options->nodata)
            return ht_fail(
                error, HT_REFUSED,
                "nodata is not a value of the output's type, %s; choose another of either",
                facts->name);
        return true;
    }
    bool wanted = options->nodata_choice != HT_NODATA_NONE && !options->bit;
    image->has_nodata &=
        wanted && image->type == result->image.type && image->white == result->image.white &&
        (isnan(image->nodata) ? facts->is_float
                              : ht_sample_round(image->type, image->nodata) == image->nodata);
    if (wanted && !image->has_nodata && facts->is_float && result->declares_invalid) {
        image->has_nodata = true;
        image->nodata = NAN;
    }
    return true;
}

static const ht_node *add_encoding(ht_graph *graph, const ht_node *result, const ht_image *image,
                                   bool bit, double gain)
{
    const ht_type_facts *facts = ht_facts(image->type);
    bool avoid = image->has_nodata && isfinite(image->nodata) && !bit;
    double fill = image->has_nodata ? image->nodata : facts->is_float ? NAN : 0;
    bool as_nan = isnan(fill) || !result->image.may_be_invalid;
    if (!bit && gain == 1 && !avoid && as_nan && ht_type_contains(image->type, result->image.holds))
        return result;

    double below = avoid ? beside(image->type, fill, -1) : 0;
    double above = avoid ? beside(image->type, fill, 1) : 0;
    ht_node *node = ht_graph_add_core(
        graph, "output",
        (ht_pass){.name = "encode",
                  .policy = HT_OWN,
                  .inputs = {&result->image},
                  .holds = image->type,
                  .defines = {{"RESCALE", gain != 1},
                              {"BIT", bit},
                              {"INTEGER_BYTES", facts->is_float ? 0 : facts->bytes},
                              {"AVOID", avoid},
                              ht_spared_band(image)},
                  .constants = {{"gain", gain},
                                {"lowest", facts->lowest},
                                {"highest", facts->highest},
                                {"fill", fill},
                                {"reach", fmax(fabs(above - fill), fabs(below - fill)) / 2},
                                {"below", below},
                                {"above", above}}});
    node->wide |= ht_type_needs_double(image->type);
    return isnan(fill) ? node : ht_node_make_valid(node);
}

static const ht_node *add_flags(ht_graph *graph, const ht_node *result, ht_pass pass)
{
    pass.policy = HT_OWN;
    pass.inputs[0] = &result->image;
    pass.holds = HT_UINT8;
    return ht_node_make_valid(ht_graph_add_core(graph, "output", pass));
}

static const ht_node *add_saturation(ht_graph *graph, const ht_node *result, ht_type type,
                                     double gain)
{
    const ht_type_facts *facts = ht_facts(type);
    /* Half a step: the lowest value is even and the highest odd, so a tie clips only above. */
    double slack = type == HT_FLOAT16 ? 16 : 0.5;
    return add_flags(graph, result,
                     (ht_pass){.name = "saturation",
                               .constants = {{"gain", gain},
                                             {"lowest", facts->lowest - slack},
                                             {"highest", facts->highest + slack}}});
}

/* Flags the classes that the output cannot tell apart: those past the whole numbers that its type
 * has without a gap, and those that a nodata value at the end of that range displaces. */
static const ht_node *add_lost_classes(ht_graph *graph, const ht_node *result,
                                       const ht_image *image)
{
    const ht_type_facts *facts = ht_facts(image->type);
    const double whole = image->type == HT_FLOAT16   ? 0x1p11
                         : image->type == HT_FLOAT32 ? 0x1p24
                                                     : INFINITY;
    const double lowest = fmax(facts->lowest, -whole), highest = fmin(facts->highest, whole);
    const bool is_taken = image->has_nodata && image->nodata == highest;
    return add_flags(graph, result,
                     (ht_pass){.name = "saturation",
                               .constants = {{"gain", 1},
                                             {"lowest", lowest - 0.5},
                                             {"highest", highest - is_taken + 0.5}}});
}

static bool is_lossy(const ht_output_options *options)
{
    return options->compression == HT_COMPRESSION_JPEG ||
           options->compression == HT_COMPRESSION_WEBP;
}

/* Whether a filter has painted the node with the very value that is to mark invalid samples. */
static bool is_painted_with_nodata(const ht_node *node)
{
    const ht_feed *feed = node->marks ? ht_node_input(node, 0)->feed : NULL;
    return feed && feed->step == HT_FROM_SPILL && feed->type == node->image.type &&
           node->image.has_nodata && node->image.nodata == feed->nodata;
}

/* If nothing but marking lies between a file and the output, its samples go through untouched. */
static bool pass_through(ht_output *output, const ht_output_options *options)
{
    const ht_node *node = output->result, *mask = NULL;
    if (!(node->lineage.same_values || is_painted_with_nodata(node)) || options->bit ||
        options->nodata_choice != HT_NODATA_AUTO || output->image.type != node->image.type ||
        output->image.white != node->image.white)
        return false;
    for (; node->marks; node = ht_node_input(node, 0)) {
        /* Overviews and lossy codecs would blur a colour that means no data. It becomes a mask. */
        if (g_str_equal(node->pass.name, "nodata_pixel") && (options->pyramid || is_lossy(options)))
            return false;
        if (node->input_count > 1)
            mask = ht_node_input(node, 1);
    }
    if (mask && mask->image.bands > 1)
        return false;
    /* A filter describes its result, and not the leaf below that. */
    if (!is_painted_with_nodata(output->result))
        output->image = node->image;
    output->pixels = node;
    output->mask = mask;
    return true;
}

/* The one place where the type of an output is chosen. JPEG and WebP hold nothing but bytes, and
 * `rescale` keeps to the white of the nominal type, so neither is widened. */
static ht_type choose_type(const ht_image *result, const ht_output_options *options)
{
    if (options->type)
        return options->type;
    if (!result->widened || options->rescale || is_lossy(options))
        return result->type;
    return ht_type_needs_double(result->type) ? HT_FLOAT64 : HT_FLOAT32;
}

/* Whether the output could not state how its samples are packed. ImageJ has one calibration for
 * all bands, and none for floats. A curve holds for one type, and a COG has no place for it. */
static bool loses_calibration(const ht_image *result, const ht_output_options *options)
{
    const ht_units *first = result->units;
    ht_type type = choose_type(result, options);
    bool integers_only = false, differ = false;
    for (const ht_units *units = first; units < first + result->bands; units++) {
        integers_only |= units->integers_only;
        differ |= !ht_units_pack_alike(units, first);
    }
    return integers_only &&
           (differ || ht_facts(type)->is_float ||
            (first->curve && (type != result->type || options->pyramid == HT_PYRAMID_COG)));
}

/* Whether the user names the integers of a packed file for a widened result, such as its top-hat.
 * Those are meant as counts: reflectances would round to 0 and 1. */
static bool asks_for_counts(const ht_node *result, const ht_output_options *options)
{
    return result->packed && options->type && !options->rescale && !options->bit &&
           !ht_facts(options->type)->is_float &&
           ht_type_contains(options->type, result->packed->image.type);
}

/* ---- The keys that speak of bands ---- */

/* A last band that is alpha may be left out. `shared` says that one entry may stand for all. */
static bool check_count(const char *key, int count, bool shared, const ht_image *image,
                        GError **error)
{
    int wanted = image->bands - (image->alpha == image->bands - 1);
    if (count <= shared || count == wanted || count == image->bands)
        return true;
    return ht_fail(error, HT_REFUSED, "%s has %d %s and the result has %d band%s; give one %s", key,
                   count, count > 1 ? "entries" : "entry", wanted, wanted > 1 ? "s" : "",
                   shared ? "for all, or one for each" : "for each, with commas between them");
}

static bool check_counts(const ht_image *image, const ht_output_options *options, GError **error)
{
    return check_count("names", options->names.count, false, image, error) &&
           check_count("unit", options->unit.count, true, image, error) &&
           check_count("scale", options->scale.count, true, image, error) &&
           check_count("offset", options->offset.count, true, image, error);
}

/* `image` has the output's type. */
static bool check_palette(const ht_image *image, const ht_output_options *options, GError **error)
{
    if (!options->palette.count)
        return true;
    if (image->colour != HT_GRAY && image->colour != HT_PALETTE)
        return ht_fail(error, HT_REFUSED,
                       "palette is for classes or channels, and the result is in colour already; "
                       "set palette = index in [source], or choose bands with `bands as=gray`");
    if (ht_output_colours_channels(options, image))
        return true;
    if (image->bands > 1)
        return ht_fail(error, HT_REFUSED,
                       "palette colours the classes of one band, and the result has %d; choose one "
                       "with `bands`, or list one colour for each channel",
                       image->bands);
    if (image->type != HT_UINT8 && image->type != HT_UINT16)
        return ht_fail(error, HT_REFUSED, "palette needs type = uint8 or uint16, and not %s",
                       ht_facts(image->type)->name);
    if (is_lossy(options))
        return ht_fail(error, HT_REFUSED,
                       "a lossy compression would mix the classes of the palette; use deflate");
    for (int i = 0; i < options->palette.count; i++)
        if (options->palette.entries[i].value > (options->bit ? 1 : ht_type_white(image->type)))
            return ht_fail(error, HT_REFUSED,
                           "palette has a colour for %d, which %s cannot hold; use type = uint16",
                           options->palette.entries[i].value, options->bit ? "a bit" : "uint8");
    return true;
}

/* One number for all bands leaves alpha as it is. */
static double number_for(const ht_band_list *list, const ht_image *image, int band,
                         double otherwise)
{
    if (list->count == 1)
        return band == image->alpha ? otherwise : list->numbers[0];
    return band < list->count ? list->numbers[band] : otherwise;
}

/* Adds the pass that stores (value - offset) / scale, unless the result is packed so already. The
 * packed image has the result's type and nodata value, for `type` and `nodata` to change. */
static const ht_node *add_packing(ht_graph *graph, const ht_node *result,
                                  const ht_output_options *options)
{
    const ht_image *was = &result->image;
    g_autofree ht_units *units = g_new(ht_units, was->bands);
    g_autofree double *scales = g_new(double, was->bands), *offsets = g_new(double, was->bands);
    bool alike = true, fine = ht_type_needs_double(choose_type(was, options));
    for (int band = 0; band < was->bands; band++) {
        scales[band] = number_for(&options->scale, was, band, 1);
        offsets[band] = number_for(&options->offset, was, band, 0);
        units[band] = (ht_units){
            .scale = scales[band], .offset = offsets[band], .metres = was->units[band].metres};
        alike &=
            ht_units_pack_alike(&units[band], &was->units[band]) && !was->units[band].integers_only;
        /* Past this, rounding the offset to float32 could move a sample by 1/256 of a count. */
        fine |= fabs(offsets[band]) > 0x1p16 * fabs(scales[band]);
    }
    if (alike)
        return result;
    const ht_node *values = ht_graph_unpack(graph, result);
    bool precise = values->precise || (fine && graph->precision != HT_PRECISION_SINGLE);
    ht_node *node =
        ht_graph_add_core(graph, "output",
                          (ht_pass){.name = "pack",
                                    .policy = HT_OWN,
                                    .inputs = {&values->image},
                                    .holds = precise ? HT_FLOAT64 : HT_FLOAT32,
                                    .tables = {{"scales", HT_FLOAT64, was->bands, scales},
                                               {"offsets", HT_FLOAT64, was->bands, offsets}}});
    ht_image *image = &node->image;
    ht_graph_set_units(graph, image, units);
    image->type = was->type;
    image->white = was->white;
    image->widened = was->widened;
    image->has_nodata = was->has_nodata;
    image->nodata = was->nodata;
    image->colour = image->colour == HT_PALETTE ? HT_GRAY : image->colour;
    image->stays_packed = false;
    node->precise = precise;
    node->lineage.rescaled = true;
    node->packed = NULL;
    return node;
}

/* ---- The output ---- */

/* Returns the result as packed or unpacked as the output is to hold it, or NULL after a refusal. */
static const ht_node *choose_packing(ht_graph *graph, const ht_node *result,
                                     const ht_output_options *options, GError **error)
{
    if (!ht_output_is_packed(options)) {
        if (asks_for_counts(result, options))
            result = ht_graph_pack(graph, result);
        return loses_calibration(&result->image, options) ? ht_graph_unpack(graph, result) : result;
    }
    if (!result->image.scaled || !result->image.stays_packed)
        return add_packing(graph, result, options);
    ht_fail(error, HT_REFUSED,
            "scale and offset pack physical values, and unscale = no in [source] keeps the stored "
            "ones; leave that out");
    return NULL;
}

static bool add_output(ht_graph *graph, const ht_node *result, const ht_output_options *options,
                       ht_output *output, GError **error)
{
    if (result->image.classes && is_lossy(options))
        return ht_fail(error, HT_REFUSED,
                       "a lossy compression would make classes that do not exist; use deflate, or "
                       "colour the classes first");
    if (!check_counts(&result->image, options, error) ||
        !(result = choose_packing(graph, result, options, error)))
        return false;
    *output = (ht_output){.image = result->image, .result = result};
    ht_image *image = &output->image;
    image->type = choose_type(image, options);
    if (image->type != result->image.type && image->colour == HT_PALETTE)
        image->colour = HT_GRAY;
    if (options->rescale || options->bit)
        image->white = options->bit ? 1 : ht_type_white(image->type);
    if (image->white != result->image.white)
        ht_graph_set_units(graph, image, NULL);
    output->type = image->holds = image->type;
    if (!check_palette(image, options, error))
        return false;
    if (pass_through(output, options))
        return true;
    if (!choose_nodata(image, result, options, error))
        return false;

    double gain = options->bit ? 1 : image->white / result->image.white;
    output->pixels = add_encoding(graph, result, image, options->bit, gain);
    bool is_float = ht_facts(image->type)->is_float;
    if (result->image.may_be_invalid && !image->has_nodata && !is_float &&
        options->nodata_choice != HT_NODATA_NONE)
        output->mask = add_flags(graph, result, (ht_pass){.name = "validity", .bands = 1});
    if (image->classes && options->type && !options->bit && gain == 1 &&
        !ht_type_contains(image->type, result->image.holds))
        output->saturated = add_lost_classes(graph, result, image);
    else if ((options->type || image->widened || ht_output_is_packed(options)) && !options->bit &&
             (!is_float || image->type == HT_FLOAT16) &&
             (gain != 1 || !ht_type_contains(image->type, result->image.holds)))
        output->saturated = add_saturation(graph, result, image->type, gain);
    return true;
}

static bool meets_demand(const ht_image *image, const ht_demand *demand)
{
    if (!demand->type)
        return true;
    return demand->type == image->type && demand->has_nodata == image->has_nodata &&
           (!image->has_nodata || demand->nodata == image->nodata ||
            (isnan(demand->nodata) && isnan(image->nodata)));
}

bool ht_graph_add_output(ht_graph *graph, const ht_node *result, const ht_output_options *options,
                         const ht_demand *demand, ht_output *output, GError **error)
{
    if (demand->upright)
        result = ht_graph_upright(graph, result);
    if (demand->raw) {
        *output = (ht_output){result->image, result, result, .type = ht_lossless_type(result)};
        return true;
    }
    if (!add_output(graph, result, options, output, error))
        return false;
    /* A key that is given has effects that its default has not, such as a warning of saturation.
     * So a demand sets keys only where the pipeline's own result would not meet it. */
    ht_output_options changed = *options;
    if (demand->type != output->image.type)
        changed.type = demand->type;
    changed.nodata_choice = demand->has_nodata ? HT_NODATA_VALUE : HT_NODATA_NONE;
    changed.nodata = demand->nodata;
    if (!meets_demand(&output->image, demand) &&
        !add_output(graph, result, &changed, output, error))
        return false;
    if (demand->mask)
        output->mask = add_flags(graph, output->result, (ht_pass){.name = "sample_validity"});
    return true;
}
