/* A painted image is described by the same rules as the result of a kernel, and then made a leaf.
 */
#include "graph/host.h"

#include "graph/check.h"
#include "graph/input.h"

enum { MOST_HALO = 4096, MOST_SCRATCH = 4096 };

const ht_node *ht_node_plain_leaf(const ht_node *node)
{
    if (node->marks && !node->spares && g_str_equal(node->pass.name, "nodata"))
        node = ht_node_input(node, 0);
    return node->feed ? node : NULL;
}

static bool fits_grid(const ht_image *image, const ht_grid *grid)
{
    const ht_region whole = ht_region_of(grid->image), own = ht_region_of(image);
    for (int axis = 0; axis < HT_AXES; axis++)
        if (own.end[axis] != whole.end[axis] && (axis <= HT_Y || own.end[axis] != 1))
            return false;
    return true;
}

/* What is wrong with it, or NULL. */
static const char *fault_of(const ht_host_pass *pass, bool painting)
{
    if (!pass->grid || !pass->run)
        return "a host pass has no grid or no function";
    if (MIN(MIN(pass->halo.x, pass->halo.y), pass->halo.z) < 0 ||
        MAX(MAX(pass->halo.x, pass->halo.y), pass->halo.z) > MOST_HALO || pass->scratch < 0 ||
        pass->scratch > MOST_SCRATCH)
        return "the halo or the scratch of a host pass is out of range";
    for (int i = 0; i < HT_MAX_HOST_INPUTS && pass->inputs[i].image; i++)
        if (pass->inputs[i].as < HT_AS_MASK || pass->inputs[i].as > HT_AS_DOUBLE)
            return "an input of a host pass does not say how it is read";
    for (int64_t i = 0; i < pass->block_count; i++)
        if (painting || !pass->blocks || pass->blocks[i] < 0 ||
            pass->blocks[i] >= pass->grid->blocks)
            return "a host pass lists a block that it cannot have";
    if (painting &&
        (pass->stores < HT_UINT8 || pass->stores > HT_FLOAT64 || pass->type > HT_FLOAT64))
        return "a painting pass does not say which type it stores";
    return NULL;
}

bool ht_check_host_pass(const ht_host_pass *pass, bool painting, GError **error)
{
    const char *fault = fault_of(pass, painting);
    if (fault)
        return ht_fail(error, HT_REFUSED, "its filter is faulty: %s", fault);
    for (int i = 0; i < HT_MAX_HOST_INPUTS && pass->inputs[i].image; i++) {
        if (!ht_check_result(pass->inputs[i].image, error))
            return false;
        if (!fits_grid(pass->inputs[i].image, pass->grid))
            return ht_fail(
                error, HT_REFUSED,
                "each input must have the size of the first, and its bands and planes or "
                "only one");
    }
    return true;
}

const ht_node *ht_graph_narrow_for(ht_graph *graph, const ht_node *input, ht_reading as)
{
    if (as != HT_AS_MASK || ht_node_plain_leaf(input) ||
        ht_facts(ht_lossless_type(input))->bytes == 1)
        return input;
    for (guint i = input->index + 1; i < graph->nodes->len; i++) {
        const ht_node *node = graph->nodes->pdata[i];
        if (node->is_stored_mask && ht_node_input(node, 0) == input)
            return node;
    }
    ht_node *mask = ht_graph_add_core(graph, input->step,
                                      (ht_pass){.name = "foreground",
                                                .policy = HT_OWN,
                                                .inputs = {&input->image},
                                                .holds = HT_UINT8,
                                                .defines = {{"HOLE", HT_MASK_INVALID}}});
    mask->is_stored_mask = true;
    return ht_node_make_valid(mask);
}

ht_node *ht_graph_add_painted(ht_graph *graph, const char *step, const ht_host_pass *pass,
                              const ht_feed *feed)
{
    ht_pass like = {.name = pass->name,
                    .policy = HT_OWN,
                    .flags = pass->flags & ~HT_SELECTS,
                    .inputs = {pass->grid->image},
                    .type = pass->type,
                    .holds = pass->stores};
    for (int i = 0; i < HT_MAX_HOST_INPUTS && pass->inputs[i].image; i++)
        like.inputs[i + 1] = pass->inputs[i].image;
    ht_node *leaf = ht_graph_add_pass(graph, step, &like, &(ht_body){0});
    ht_image *image = &leaf->image;
    if (pass->flags & HT_SELECTS) {
        image->categorical = pass->grid->image->categorical;
        image->classes = pass->grid->image->classes;
    }
    bool may_be_invalid = image->may_be_invalid, declares_invalid = leaf->declares_invalid;
    ht_feed own = *feed;
    own.valid = !may_be_invalid || !ht_facts(pass->stores)->is_float;
    own.has_nodata = may_be_invalid && pass->has_marker;
    own.nodata = pass->marker;
    leaf->feed = ht_graph_keep(graph, &own, sizeof own);
    leaf->pass = (ht_pass){0};
    leaf->input_count = 0;
    leaf->wide = false;
    /* Labels stay exact, whatever precision the pipeline asks for. */
    leaf->precise =
        ht_type_needs_double(pass->stores) || (leaf->precise && ht_facts(pass->stores)->is_float);
    image->may_be_invalid = !own.valid;
    leaf->declares_invalid &= !own.valid;
    if (!own.has_nodata)
        return leaf;
    ht_node *marked = ht_graph_mark_nodata(graph, leaf);
    marked->lineage.same_values = false;
    marked->declares_invalid = declares_invalid;
    /* A stack has no mask, so without a nodata value it could not be stored. */
    if (pass->type == pass->stores && image->depth * image->frames > 1) {
        marked->image.has_nodata = true;
        marked->image.nodata = pass->marker;
    }
    return marked;
}
