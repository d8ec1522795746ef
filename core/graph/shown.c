/* Adds the passes that turn an image upright, and that convert stored samples to physical values
 * and back. */
#include "graph/shown.h"

#include <math.h>

#include "base/type.h"

static ht_node *add_orientation(ht_graph *graph, const ht_node *node)
{
    static const struct {
        bool transposed, from_right, from_bottom;
    } turns[] = {[2] = {0, 1, 0}, [3] = {0, 1, 1}, [4] = {0, 0, 1}, [5] = {1, 0, 0},
                 [6] = {1, 0, 1}, [7] = {1, 1, 1}, [8] = {1, 1, 0}};
    int orientation = node->orientation;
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
    oriented->orientation = 0;
    return oriented;
}

const ht_node *ht_graph_upright(ht_graph *graph, const ht_node *node)
{
    if (node->orientation && !node->upright)
        ((ht_node *)node)->upright = add_orientation(graph, node);
    return node->orientation ? node->upright : node;
}

/* Whether float32 could merge the physical values of neighbouring samples, as with an offset of
 * 1,000 and a scale of 0.0001. */
static bool is_finely_packed(const ht_image *image)
{
    for (const ht_units *units = image->units; units < image->units + image->bands; units++)
        if (fabs(units->offset) > 0x1p21 * fabs(units->scale))
            return true;
    return false;
}

/* Adds a pass over `input` that has the scales and offsets of `packed` as tables: first as its
 * type of work has them, and then what that rounding leaves over. */
static ht_node *add_conversion(ht_graph *graph, const char *name, const ht_node *input,
                               const ht_image *packed)
{
    bool precise =
        input->precise || (graph->precision == HT_PRECISION_AUTO && is_finely_packed(packed));
    ht_type work = precise ? HT_FLOAT64 : HT_FLOAT32;
    int bands = packed->bands;
    int64_t count = (int64_t)2 * bands;
    g_autofree double *scales = g_new(double, count), *offsets = g_new(double, count);
    for (int band = 0; band < bands; band++) {
        const ht_units *units = &packed->units[band];
        scales[band] = ht_sample_round(work, units->scale);
        offsets[band] = ht_sample_round(work, units->offset);
        scales[bands + band] = units->scale - scales[band];
        offsets[bands + band] = units->offset - offsets[band];
    }
    ht_node *node =
        ht_graph_add_core(graph, input->step,
                          (ht_pass){.name = name,
                                    .policy = HT_OWN,
                                    .inputs = {&input->image},
                                    .holds = work,
                                    .tables = {{"scales", HT_FLOAT64, count, scales},
                                               {"offsets", HT_FLOAT64, count, offsets}}});
    node->precise = precise;
    return node;
}

/* Follows the linear conversion, which leaves a band that has a curve as it is. */
static ht_node *add_curves(ht_graph *graph, ht_node *node, const ht_image *packed)
{
    g_autofree int32_t *starts = g_new0(int32_t, packed->bands);
    g_autofree int32_t *counts = g_new0(int32_t, packed->bands);
    g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(float));
    ht_pass pass = {.name = "unpack_curve", .policy = HT_OWN, .inputs = {&node->image}};
    for (int band = 0; band < packed->bands; band++) {
        const ht_units *units = &packed->units[band];
        bool repeats = band > 0 && units->curve == units[-1].curve;
        starts[band] = repeats ? starts[band - 1] : (int32_t)values->len;
        counts[band] = units->curve_count;
        if (!repeats)
            g_array_append_vals(values, units->curve, units->curve_count);
    }
    if (!values->len)
        return node;
    for (guint i = 0; i < values->len; i++)
        pass.flags |= isnan(g_array_index(values, float, i)) ? HT_MAKES_INVALID : 0;
    pass.tables[0] = (ht_table){"starts", HT_INT32, packed->bands, starts};
    pass.tables[1] = (ht_table){"counts", HT_INT32, packed->bands, counts};
    pass.tables[2] = (ht_table){"values", HT_FLOAT32, values->len, values->data};
    return ht_graph_add_core(graph, node->step, pass);
}

/* White is also the value of opaque alpha. Without alpha it is 1, as for any floats, unless the
 * packing only stands in for a sign, as in ImageJ's signed 16 bits. */
static double physical_white(const ht_node *node)
{
    const ht_image *image = &node->image;
    const ht_units *units = &image->units[MAX(image->alpha, 0)];
    double white = image->white * units->scale + units->offset;
    bool follows = image->alpha >= 0 || (units->integers_only && !units->curve);
    return node->physical_white ? node->physical_white : follows && white > 0 ? white : 1;
}

static ht_node *add_unpacking(ht_graph *graph, const ht_node *node)
{
    ht_node *linear = add_conversion(graph, "unpack", node, &node->image);
    ht_node *physical = add_curves(graph, linear, &node->image);
    ht_image *image = &physical->image;
    g_autofree ht_units *units = g_new(ht_units, image->bands);
    for (int band = 0; band < image->bands; band++)
        units[band] = (ht_units){.scale = 1, .metres = image->units[band].metres};
    ht_graph_set_units(graph, image, units);
    image->type = linear->image.holds;
    image->white = physical_white(node);
    image->colour = image->colour == HT_PALETTE ? HT_GRAY : image->colour;
    image->has_nodata = image->widened = false;
    image->bits = 0;
    image->categorical = node->image.categorical;
    image->classes = node->image.classes;
    image->angles = node->image.angles;
    physical->lineage.rescaled = true;
    physical->packed = physical == linear ? node : NULL; /* a curve need have no inverse */
    return physical;
}

const ht_node *ht_graph_unpack(ht_graph *graph, const ht_node *node)
{
    if (!node->image.scaled || node->image.stays_packed)
        return node;
    if (!node->physical)
        ((ht_node *)node)->physical = add_unpacking(graph, node);
    return node->physical;
}

const ht_node *ht_graph_pack(ht_graph *graph, const ht_node *result)
{
    const ht_node *packed = result->packed;
    const ht_image *was = &packed->image;
    ht_node *node = add_conversion(graph, "pack", result, was);
    ht_image *image = &node->image;
    ht_graph_set_units(graph, image, was->units);
    image->type = was->type;
    image->white = was->white;
    image->widened = was->widened;
    image->has_nodata = was->has_nodata;
    image->nodata = was->nodata;
    image->categorical = result->image.categorical;
    image->classes = result->image.classes;
    if (was->colour == HT_PALETTE && image->colour == HT_GRAY)
        image->colour = HT_PALETTE;
    node->lineage.rescaled = packed->lineage.rescaled;
    node->packed = NULL;
    return node;
}

const ht_node *ht_graph_repack(ht_graph *graph, const ht_node *result)
{
    if (result->packed && result->image.type != result->packed->physical->image.type)
        ((ht_node *)result)->packed = NULL;
    if (!result->packed || result->image.widened)
        return result;
    return result == result->packed->physical ? result->packed : ht_graph_pack(graph, result);
}
