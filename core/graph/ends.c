#include "graph/ends.h"

#include <math.h>

#include "base/type.h"

static bool needs_double(ht_type type)
{
    return !ht_type_contains(HT_FLOAT32, type);
}

/* The band that a nodata value does not apply to, or -1: alpha, unless the value is transparent. */
static ht_named spared_band(const ht_image *image)
{
    return (ht_named){"ALPHA", image->nodata != 0 ? image->alpha : -1};
}

/* ---- Inputs ---- */

static ht_node *add_leaf(ht_graph *graph, const char *step, const ht_image *image, ht_feed feed)
{
    feed.valid = !ht_facts(image->type)->is_float;
    ht_node *leaf =
        ht_graph_add(graph, &(ht_node){.image = *image,
                                       .step = step,
                                       .lineage = {.map = {0, 1, 0, 0, 0, 1},
                                                   .same_values = true,
                                                   .same_meaning = true},
                                       .feed = ht_graph_keep(graph, &feed, sizeof feed)});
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
    node->wide |= needs_double(input->image.type);
    return node;
}

static ht_node *add_mask(ht_graph *graph, const ht_node *input, const ht_source *source)
{
    ht_image image = {.width = input->image.width,
                      .height = input->image.height,
                      .depth = ht_extent(&source->whole, HT_Z),
                      .frames = ht_extent(&source->whole, HT_T),
                      .bands = 1,
                      .type = HT_UINT8,
                      .holds = HT_UINT8,
                      .alpha = -1};
    const ht_node *mask =
        add_leaf(graph, input->step, &image, (ht_feed){source, .has_nodata = true});
    return add_marking(graph, input, (ht_pass){.name = "mask", .inputs[1] = &mask->image});
}

static ht_node *add_unscaling(ht_graph *graph, const ht_node *node, const ht_input *input)
{
    int bands = node->image.bands;
    ht_node *unscaled =
        ht_graph_add_core(graph, node->step,
                          (ht_pass){.name = "unscale",
                                    .inputs = {&node->image},
                                    .type = graph->wide ? HT_FLOAT64 : HT_FLOAT32,
                                    .tables = {{"scales", HT_FLOAT64, bands, input->scales},
                                               {"offsets", HT_FLOAT64, bands, input->offsets}}});
    unscaled->image.scaled = unscaled->image.has_nodata = false;
    unscaled->lineage.unscaled = true;
    return unscaled;
}

static ht_node *add_orientation(ht_graph *graph, const ht_node *node, int orientation)
{
    static const struct {
        bool transposed, from_right, from_bottom;
    } turns[] = {[2] = {0, 1, 0}, [3] = {0, 1, 1}, [4] = {0, 0, 1}, [5] = {1, 0, 0},
                 [6] = {1, 0, 1}, [7] = {1, 1, 1}, [8] = {1, 1, 0}};
    bool transposed = turns[orientation].transposed;
    const bool reversed[2] = {turns[orientation].from_right, turns[orientation].from_bottom};
    const int64_t size[2] = {node->image.width, node->image.height};
    int32_t map[6] = {0};
    ht_pass pass = {.name = "orient",
                    .kind = HT_RESAMPLE,
                    .flags = HT_SELECTS,
                    .inputs = {&node->image},
                    .border = HT_BORDER_NEAREST,
                    .width = size[transposed],
                    .height = size[!transposed],
                    .tables = {{"map", HT_INT32, 6, map}}};
    for (size_t axis = 0; axis < 2; axis++) {
        size_t along = 3 * axis + 1 + (axis ^ transposed);
        pass.map[along] = map[along] = reversed[axis] ? -1 : 1;
        pass.map[3 * axis] = reversed[axis] ? (double)size[axis] : 0;
        map[3 * axis] = reversed[axis] ? (int32_t)(size[axis] - 1) : 0;
    }
    ht_node *oriented = ht_graph_add_core(graph, node->step, pass);
    oriented->lineage.oriented = true;
    return oriented;
}

const ht_node *ht_graph_add_input(ht_graph *graph, const char *step, int origin,
                                  const ht_input *input, const ht_source_options *options)
{
    const ht_image *image = input->image;
    bool has_value = image->has_nodata && !isnan(image->nodata);
    ht_node *node =
        add_leaf(graph, step, image, (ht_feed){input->pixels, has_value, .nodata = image->nodata});
    node->origin = origin;
    if (has_value)
        node = add_marking(graph, node,
                           (ht_pass){.name = "nodata",
                                     .defines = {spared_band(image)},
                                     .constants = {{"nodata", image->nodata}}});
    if (input->mask)
        node = add_mask(graph, node, input->mask);
    if (options->unscale && input->scales)
        node = add_unscaling(graph, node, input);
    if (options->orient && input->orientation > 1)
        node = add_orientation(graph, node, input->orientation);
    return node;
}

/* ---- Outputs ---- */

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
                              spared_band(image)},
                  .constants = {{"gain", gain},
                                {"lowest", facts->lowest},
                                {"highest", facts->highest},
                                {"fill", fill},
                                {"reach", fmax(fabs(above - fill), fabs(below - fill)) / 2},
                                {"below", below},
                                {"above", above}}});
    node->wide |= needs_double(image->type);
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

/* If nothing but marking lies between a file and the output, its samples go through untouched. */
static bool pass_through(ht_output *output, const ht_output_options *options)
{
    const ht_node *node = output->result, *mask = NULL;
    if (!node->lineage.same_values || options->bit || options->nodata_choice != HT_NODATA_AUTO ||
        output->image.type != node->image.type || output->image.white != node->image.white)
        return false;
    for (; node->marks; node = ht_node_input(node, 0))
        if (node->input_count > 1)
            mask = ht_node_input(node, 1);
    output->image = node->image;
    output->pixels = node;
    output->mask = mask;
    return true;
}

bool ht_graph_add_output(ht_graph *graph, const ht_node *result, const ht_output_options *options,
                         ht_output *output, GError **error)
{
    *output = (ht_output){.image = result->image, .result = result};
    ht_image *image = &output->image;
    if (options->type && options->type != image->type && image->colour == HT_PALETTE)
        image->colour = HT_GRAY;
    if (options->type)
        image->type = options->type;
    if (options->rescale || options->bit)
        image->white = options->bit ? 1 : ht_type_white(image->type);
    image->holds = image->type;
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
    if (options->type && !options->bit && (!is_float || image->type == HT_FLOAT16) &&
        (gain != 1 || !ht_type_contains(image->type, result->image.holds)))
        output->saturated = add_saturation(graph, result, image->type, gain);
    return true;
}
