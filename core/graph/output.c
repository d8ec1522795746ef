/* Chooses an output's type and nodata value, and adds the pass that rounds, saturates and fills in
 * that value. Samples that no step has touched go through with no pass at all. */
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
                              {"INTEGER", !facts->is_float},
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

static bool is_lossy(const ht_output_options *options)
{
    return options->compression == HT_COMPRESSION_JPEG ||
           options->compression == HT_COMPRESSION_WEBP;
}

/* If nothing but marking lies between a file and the output, its samples go through untouched. */
static bool pass_through(ht_output *output, const ht_output_options *options)
{
    const ht_node *node = output->result, *mask = NULL;
    if (!node->lineage.same_values || options->bit || options->nodata_choice != HT_NODATA_AUTO ||
        output->image.type != node->image.type || output->image.white != node->image.white)
        return false;
    for (; node->marks; node = ht_node_input(node, 0)) {
        /* Overviews and lossy codecs would blur a colour that means no data. It becomes a mask. */
        if (g_str_equal(node->pass.name, "nodata_pixel") && (options->pyramid || is_lossy(options)))
            return false;
        if (node->input_count > 1)
            mask = ht_node_input(node, 1);
    }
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

static bool add_output(ht_graph *graph, const ht_node *result, const ht_output_options *options,
                       ht_output *output, GError **error)
{
    if (result->image.classes && is_lossy(options))
        return ht_fail(error, HT_REFUSED,
                       "a lossy compression would make classes that do not exist; use deflate, or "
                       "colour the classes first");
    if (asks_for_counts(result, options))
        result = ht_graph_pack(graph, result);
    if (loses_calibration(&result->image, options))
        result = ht_graph_unpack(graph, result);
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
    if ((options->type || image->widened) && !options->bit &&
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
    if (meets_demand(&output->image, demand))
        return true;
    /* A key that is given has effects that its default has not, such as a warning of saturation.
     * So a demand sets keys only where the pipeline's own result would not meet it. */
    ht_output_options changed = *options;
    if (demand->type != output->image.type)
        changed.type = demand->type;
    changed.nodata_choice = demand->has_nodata ? HT_NODATA_VALUE : HT_NODATA_NONE;
    changed.nodata = demand->nodata;
    return add_output(graph, result, &changed, output, error);
}
