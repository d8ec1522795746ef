/* Adds nodes to a graph. Most of this file works out the description of a pass's result from those
 * of its inputs: its size, its bands, its type, and how much of the file's metadata still holds. */
#include "graph/graph.h"

#include <string.h>

#include "base/image.h"
#include "base/type.h"
#include "graph/resampled.h"

static const char core_passes[] = {
#include "kernels/core/passes.cl.inc"
};

static const char end_passes[] = {
#include "kernels/core/ends.cl.inc"
};

ht_graph *ht_graph_new(ht_precision precision)
{
    ht_graph *graph = g_new(ht_graph, 1);
    *graph = (ht_graph){.nodes = g_ptr_array_new_with_free_func(g_free),
                        .memory = g_ptr_array_new_with_free_func(g_free),
                        .large = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
                        .precision = precision};
    return graph;
}

void ht_graph_free(ht_graph *graph)
{
    if (!graph)
        return;
    g_ptr_array_unref(graph->nodes);
    g_ptr_array_unref(graph->memory);
    g_ptr_array_unref(graph->large);
    g_free(graph);
}

void *ht_graph_keep(ht_graph *graph, const void *data, size_t bytes)
{
    void *copy = g_memdup2(data, bytes);
    g_ptr_array_add(graph->memory, copy);
    return copy;
}

const char *ht_graph_keep_text(ht_graph *graph, const char *text)
{
    return text ? ht_graph_keep(graph, text, strlen(text) + 1) : NULL;
}

void ht_graph_set_units(ht_graph *graph, ht_image *image, const ht_units *units)
{
    ht_units *kept = g_new(ht_units, image->bands);
    g_ptr_array_add(graph->memory, kept);
    image->scaled = false;
    for (int band = 0; band < image->bands; band++) {
        kept[band] = units ? units[band] : HT_PLAIN_UNITS;
        image->scaled |= ht_units_are_packed(&kept[band]);
    }
    image->units = kept;
}

ht_node *ht_graph_add(ht_graph *graph, const ht_node *like)
{
    ht_node *node = g_memdup2(like, sizeof *like);
    node->index = (int)graph->nodes->len;
    g_ptr_array_add(graph->nodes, node);
    return node;
}

/* A filter that iterates hands over the same few tables again and again. */
static const void *keep_table(ht_graph *graph, const void *data, size_t bytes)
{
    enum { LARGE_BYTES = 1024, REMEMBERED = 12 };
    if (bytes < LARGE_BYTES)
        return ht_graph_keep(graph, data, bytes);
    g_autoptr(GBytes) given = g_bytes_new_static(data, bytes);
    guint found = 0;
    if (g_ptr_array_find_with_equal_func(graph->large, given, g_bytes_equal, &found))
        return g_bytes_get_data(graph->large->pdata[found], NULL);
    if (graph->large->len == REMEMBERED)
        g_ptr_array_remove_index(graph->large, 0);
    const void *copy = ht_graph_keep(graph, data, bytes);
    g_ptr_array_add(graph->large, g_bytes_new_static(copy, bytes));
    return copy;
}

static void own_pass(ht_graph *graph, ht_pass *pass)
{
    pass->name = ht_graph_keep_text(graph, pass->name);
    pass->source = NULL;
    pass->band_origins = NULL;
    for (int i = 0; i < HT_MAX_NAMED; i++) {
        pass->defines[i].name = ht_graph_keep_text(graph, pass->defines[i].name);
        pass->constants[i].name = ht_graph_keep_text(graph, pass->constants[i].name);
    }
    for (ht_table *table = pass->tables; table < pass->tables + HT_MAX_TABLES; table++) {
        table->name = ht_graph_keep_text(graph, table->name);
        if (table->name)
            table->data =
                keep_table(graph, table->data, table->count * ht_facts(table->type)->bytes);
    }
    pass->weight_sets = MAX(pass->weight_sets, 1);
    if (pass->weights)
        pass->weights = keep_table(graph, pass->weights,
                                   (size_t)ht_pass_taps(pass) * pass->weight_sets * sizeof(double));
}

static double count_weighed_taps(const ht_pass *pass)
{
    int64_t count = 0, total = pass->weights ? (int64_t)ht_pass_taps(pass) * pass->weight_sets : 0;
    for (int64_t i = 0; i < total; i++)
        count += pass->weights[i] != 0;
    return (double)count / (double)pass->weight_sets;
}

bool ht_node_reads_invalid(const ht_node *node)
{
    bool invalid = node->pass.border == HT_BORDER_INVALID;
    for (int i = 0; i < node->input_count; i++)
        invalid |= node->pass.inputs[i]->may_be_invalid;
    return invalid;
}

void ht_node_update_validity(ht_node *node)
{
    const ht_pass *pass = &node->pass;
    /* Other policies never let an invalid border through to the result. */
    bool passes_border = pass->policy == HT_OWN || pass->kind == HT_RESAMPLE ||
                         (pass->policy == HT_SKIP && pass->flags & HT_PARTIAL);
    bool makes = !node->fills && (pass->flags & HT_MAKES_INVALID ||
                                  (pass->border == HT_BORDER_INVALID && passes_border));
    node->image.may_be_invalid = node->declares_invalid = makes;
    for (int i = 0; i < node->input_count && !node->fills; i++) {
        node->image.may_be_invalid |= pass->inputs[i]->may_be_invalid;
        node->declares_invalid |= ht_node_input(node, i)->declares_invalid;
    }
}

ht_node *ht_node_make_valid(ht_node *node)
{
    node->fills = true;
    ht_node_update_validity(node);
    return node;
}

static void describe_size(ht_node *node)
{
    ht_image *image = &node->image;
    const ht_pass *pass = &node->pass;
    for (int i = 1; i < node->input_count; i++) {
        image->depth = MAX(image->depth, pass->inputs[i]->depth);
        image->frames = MAX(image->frames, pass->inputs[i]->frames);
    }
    if (pass->kind == HT_FOLD_Z)
        image->depth = 1;
    if (pass->kind == HT_FOLD_T)
        image->frames = 1;
    if (pass->kind == HT_RESAMPLE)
        ht_describe_resampled(node);
}

/* Takes an index that counts on through the bands of all the node's inputs. Returns the input that
 * has that band, and leaves the band's own number in *index. */
static int find_input(const ht_node *node, int *index)
{
    int input = 0;
    for (; *index >= node->pass.inputs[input]->bands; input++)
        *index -= node->pass.inputs[input]->bands;
    return input;
}

static ht_foreign_band foreign_band_at(const ht_node *node, int index)
{
    const ht_foreign_band none = {.band = -1};
    if (index < 0)
        return none;
    int input = find_input(node, &index);
    const ht_node *from = ht_node_input(node, input);
    const ht_lineage *lineage = &from->lineage;
    if (lineage->foreign && lineage->foreign[index].band >= 0)
        return lineage->foreign[index];
    if (input == 0 || !lineage->same_meaning)
        return none;
    return (ht_foreign_band){lineage->origin, lineage->bands ? lineage->bands[index] : index,
                             lineage->new_units};
}

static void follow_foreign_bands(ht_graph *graph, ht_node *node, const int *origins)
{
    ht_foreign_band *foreign = g_new(ht_foreign_band, node->image.bands);
    g_ptr_array_add(graph->memory, foreign);
    for (int band = 0; band < node->image.bands; band++)
        foreign[band] = foreign_band_at(node, origins[band]);
    node->lineage.foreign = foreign;
}

static void follow_units(ht_graph *graph, ht_node *node, const int *origins)
{
    const ht_units *first = node->pass.inputs[0]->units;
    g_autofree ht_units *units = g_new(ht_units, node->image.bands);
    for (int band = 0; band < node->image.bands; band++) {
        int index = origins[band], input = index < 0 ? 0 : find_input(node, &index);
        units[band] = index < 0 ? HT_PLAIN_UNITS : node->pass.inputs[input]->units[index];
        /* A file may state one scale for all its bands, which must not spread to another's. */
        node->lineage.rescaled |= input > 0 && !ht_units_pack_alike(&units[band], first);
    }
    ht_graph_set_units(graph, &node->image, units);
    node->packed = NULL;
}

static void follow_bands(ht_graph *graph, ht_node *node, const int *origins)
{
    const ht_node *first = ht_node_input(node, 0);
    ht_image *image = &node->image;
    int *lineage = ht_graph_keep(graph, origins, image->bands * sizeof *origins);
    image->alpha = -1;
    if (image->bands < ht_colour_bands(image->colour))
        image->colour = HT_GRAY;
    for (int band = 0; band < image->bands; band++) {
        if (band < ht_colour_bands(image->colour) && origins[band] != band)
            image->colour = HT_GRAY;
        if (origins[band] >= 0 && origins[band] == first->image.alpha && band > 0)
            image->alpha = band;
        if (origins[band] >= first->image.bands)
            lineage[band] = -1;
        else if (origins[band] >= 0 && first->lineage.bands)
            lineage[band] = first->lineage.bands[origins[band]];
    }
    image->premultiplied &= image->alpha >= 0;
    node->lineage.bands = lineage;
    follow_foreign_bands(graph, node, origins);
    follow_units(graph, node, origins);
}

static void describe_bands(ht_graph *graph, ht_node *node, const int *origins)
{
    const ht_pass *pass = &node->pass;
    const ht_image *first = pass->inputs[0], *widest = first;
    for (int i = 1; i < node->input_count; i++)
        if (pass->inputs[i]->bands > widest->bands)
            widest = pass->inputs[i];
    bool fold = ht_node_is_fold(node);
    ht_image *image = &node->image;
    image->bands = fold ? widest->bands * pass->states : pass->bands ? pass->bands : widest->bands;
    if (origins) {
        follow_bands(graph, node, origins);
    } else if (image->bands != first->bands) {
        g_autofree int *implied = g_new(int, image->bands);
        for (int band = 0; band < image->bands; band++)
            implied[band] = fold ? band % first->bands : -1;
        follow_bands(graph, node, implied);
        if (!fold && !pass->bands) {
            image->colour = widest->colour;
            image->alpha = widest->alpha;
            image->premultiplied = widest->premultiplied;
        }
    }
}

static ht_type selected_type(const ht_node *node, ht_type otherwise)
{
    ht_type type = node->pass.inputs[0]->holds;
    for (int i = 1; i < node->input_count; i++) {
        ht_type other = node->pass.inputs[i]->holds;
        if (!ht_type_contains(type, other))
            type = ht_type_contains(other, type) ? other : otherwise;
    }
    return node->pass.border == HT_BORDER_EXTRAPOLATE ? otherwise : type;
}

/* Lets go of what the file says of its samples: their unit, their packing, and the palette of its
 * classes. ImageJ's palettes only colour intensities, and stay. */
static void forget_units(ht_graph *graph, ht_node *node)
{
    ht_image *image = &node->image;
    ht_graph_set_units(graph, image, NULL);
    if (image->colour == HT_PALETTE && node->pass.inputs[0]->categorical)
        image->colour = HT_GRAY;
    node->lineage.new_units = node->lineage.rescaled = true;
    if (!node->lineage.foreign)
        return;
    ht_foreign_band *foreign =
        ht_graph_keep(graph, node->lineage.foreign, image->bands * sizeof *foreign);
    for (int band = 0; band < image->bands; band++)
        foreign[band].new_units = true;
    node->lineage.foreign = foreign;
}

static void describe_values(ht_graph *graph, ht_node *node)
{
    ht_image *image = &node->image;
    const ht_pass *pass = &node->pass;
    ht_type work = node->wide ? HT_FLOAT64 : HT_FLOAT32;
    bool selects = pass->flags & HT_SELECTS, new_meaning = pass->flags & HT_NEW_MEANING;
    bool new_type = pass->type && pass->type != image->type;
    image->holds = pass->holds ? pass->holds : selects ? selected_type(node, work) : work;
    image->categorical &= selects;
    image->classes &= selects;
    image->angles &= selects;
    image->widened = pass->flags & HT_WIDENS || (image->widened && !pass->type);
    node->lineage.same_values = false;
    if (new_type && image->colour == HT_LAB && !ht_lab_survives(image->type, pass->type))
        image->colour = HT_GRAY;
    if (pass->type && (new_type || new_meaning)) {
        image->type = pass->type;
        image->white = ht_type_white(pass->type);
    }
    if (new_type || new_meaning) {
        image->has_nodata = false;
        if (image->colour == HT_PALETTE)
            image->colour = HT_GRAY;
    }
    if (new_meaning) {
        node->lineage.same_meaning = false;
        node->lineage.new_meanings++;
        node->lineage.foreign = NULL;
    }
    bool new_units = new_meaning || pass->flags & HT_NEW_UNITS;
    if (new_units && (!(pass->flags & HT_SAME_UNIT) || image->scaled))
        forget_units(graph, node);
    node->lineage.rescaled |= new_units;
    if (pass->type || new_units)
        node->packed = NULL;
    if (pass->type || new_units || pass->flags & HT_WIDENS)
        image->bits = 0;
}

/* A profile is no longer true once the colours are taken apart, or gray is another quantity. */
static void describe_profile(ht_node *node)
{
    ht_image *image = &node->image;
    if (image->colour == node->pass.inputs[0]->colour &&
        !(image->colour == HT_GRAY && node->pass.flags & HT_NEW_MEANING))
        return;
    image->profile = NULL;
    image->profile_bytes = 0;
    image->foreign_profile = false;
    image->linear &= !(node->pass.flags & HT_NEW_MEANING);
}

static void choose_precision(ht_node *node)
{
    for (int i = 0; i < node->input_count; i++)
        node->precise |= ht_node_input(node, i)->precise;
    node->wide = node->precise || node->pass.holds == HT_FLOAT64;
}

bool ht_node_reads_within_input(const ht_node *node)
{
    for (int i = 0; i < node->input_count; i++) {
        const ht_node *input = ht_node_input(node, i);
        if (!input->within_input || input->lineage.origin != node->lineage.origin)
            return false;
    }
    return node->pass.border != HT_BORDER_EXTRAPOLATE;
}

ht_node *ht_graph_add_pass(ht_graph *graph, const char *step, const ht_pass *pass,
                           const ht_body *body)
{
    const ht_node *first = ht_node_of(pass->inputs[0]);
    ht_node *node = ht_graph_add(
        graph, &(ht_node){.image = first->image,
                          .step = step,
                          .lineage = first->lineage,
                          .print_metres = {first->print_metres[0], first->print_metres[1]},
                          .orientation = first->orientation,
                          .physical_white = first->physical_white,
                          .packed = first->packed,
                          .pass = *pass,
                          .body = *body});
    while (node->input_count < HT_MAX_INPUTS && pass->inputs[node->input_count])
        node->input_count++;
    own_pass(graph, &node->pass);
    node->weighed_taps = count_weighed_taps(&node->pass);
    choose_precision(node);
    node->within_input = pass->flags & HT_SELECTS && ht_node_reads_within_input(node);
    describe_size(node);
    describe_bands(graph, node, pass->band_origins);
    describe_values(graph, node);
    describe_profile(node);
    ht_node_update_validity(node);
    return node;
}

ht_node *ht_graph_add_core(ht_graph *graph, const char *step, ht_pass pass)
{
    ht_body body;
    if (!ht_body_find(&body, core_passes, pass.name, step, graph->memory) &&
        !ht_body_find(&body, end_passes, pass.name, step, graph->memory))
        g_assert_not_reached();
    pass.flags |= HT_LANES;
    return ht_graph_add_pass(graph, step, &pass, &body);
}

ht_type ht_lossless_type(const ht_node *node)
{
    if (node->feed)
        return node->feed->type;
    if (ht_node_holds_integers(node))
        return node->image.holds;
    return node->wide || node->image.holds == HT_FLOAT64 ? HT_FLOAT64 : HT_FLOAT32;
}

bool ht_graph_reads(const ht_graph *graph, const ht_node *result, int step)
{
    int last = result->index;
    g_autofree bool *reads = g_new0(bool, last + 1);
    for (int i = 0; i <= last; i++) {
        const ht_node *node = graph->nodes->pdata[i];
        reads[i] = node->feed && node->feed->step == step;
        for (int input = 0; input < node->input_count; input++)
            reads[i] |= reads[ht_node_input(node, input)->index];
    }
    return reads[last];
}
