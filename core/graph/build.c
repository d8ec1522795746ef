/* Goes through the steps in order. It checks that the inputs of each lie on one grid, has its
 * filter add passes, and ends with the passes of the outputs. */
#include "graph/build.h"

#include <inttypes.h>

#include "base/map.h"
#include "formats/crs.h"
#include "graph/shown.h"
#include "graph/step.h"

static bool same_ground(const ht_image *a, const ht_image *b)
{
    int64_t offset[2];
    return !a->georeferenced || !b->georeferenced ||
           (ht_grid_offset(a, b, offset) && !offset[HT_X] && !offset[HT_Y]);
}

static bool repeats_to_fit(int64_t a, int64_t b)
{
    return a == b || a == 1 || b == 1;
}

static bool check_systems(const char *name_a, const ht_image *a, const char *name_b,
                          const ht_image *b, GError **error)
{
    g_autoptr(GError) cause = NULL;
    return ht_crs_check_same(a, b, &cause) ||
           ht_fail(error, HT_REFUSED,
                   "%s and %s are in different coordinate systems (%s); set `like = source` beside "
                   "the second input's `file` to reproject it",
                   name_a, name_b, cause->message);
}

static bool check_pair(const char *name_a, const ht_image *a, const char *name_b, const ht_image *b,
                       GError **error)
{
    if (!check_systems(name_a, a, name_b, b, error))
        return false;
    if (a->width != b->width || a->height != b->height)
        return ht_fail(error, HT_REFUSED,
                       "its inputs differ in size: %s is %" PRId64 " x %" PRId64
                       " and %s is %" PRId64 " x %" PRId64 "; resize one with `like`%s",
                       name_a, a->width, a->height, name_b, b->width, b->height,
                       a->georeferenced && b->georeferenced
                           ? ", or set `like = source` beside the second input's `file`"
                           : "");
    if (!repeats_to_fit(a->depth, b->depth) || !repeats_to_fit(a->frames, b->frames))
        return ht_fail(error, HT_REFUSED,
                       "its inputs differ in planes: %s has %" PRId64 " along z and %" PRId64
                       " along t, and %s has %" PRId64 " and %" PRId64,
                       name_a, a->depth, a->frames, name_b, b->depth, b->frames);
    if (!same_ground(a, b))
        return ht_fail(error, HT_REFUSED,
                       "its inputs %s and %s differ in georeferencing; warp one to the other's "
                       "grid, with `like = source` beside the second input's `file`",
                       name_a, name_b);
    return true;
}

bool ht_graph_check_inputs(const ht_recipe *recipe, const ht_recipe_step *step,
                           const ht_node *const *inputs, GError **error)
{
    for (int i = 1; i < step->input_count; i++)
        for (int j = 0; j < i; j++)
            if (!check_pair(recipe->steps[step->inputs[j]].name, &inputs[j]->image,
                            recipe->steps[step->inputs[i]].name, &inputs[i]->image, error))
                return ht_fail_within(error, "%s: step %s", step->where, step->name);
    return true;
}

/* A step may also take another's grid, as with `resize like=pan`. */
static bool check_models(const ht_recipe *recipe, const ht_recipe_step *step,
                         const ht_node *const *results, GError **error)
{
    for (int i = 0; i < step->entry->param_count; i++) {
        int model = step->args[i].step;
        if (step->entry->filter.params[i].kind == HT_STEP && step->args[i].value.given &&
            !check_systems(recipe->steps[step->inputs[0]].name, &results[step->inputs[0]]->image,
                           recipe->steps[model].name, &results[model]->image, error))
            return ht_fail_within(error, "%s: step %s", step->where, step->name);
    }
    return true;
}

/* Inputs that are stored in different orientations can only meet upright. */
static void collect_inputs(ht_graph *graph, const ht_recipe_step *step,
                           const ht_node *const *results, const ht_node **inputs)
{
    bool alike = true;
    for (int i = 0; i < step->input_count; i++) {
        inputs[i] = results[step->inputs[i]];
        alike &= inputs[i]->orientation == inputs[0]->orientation;
    }
    for (int i = 0; i < step->input_count && !alike; i++)
        inputs[i] = ht_graph_upright(graph, inputs[i]);
}

static const ht_node *add_step(const ht_builder *builder, ht_graph *graph, int index,
                               const ht_node *const *results, GError **error)
{
    const ht_recipe_step *step = &builder->recipe->steps[index];
    if (!step->entry) {
        const ht_node *node = ht_graph_add_input(graph, step->name, index, builder->inputs[index],
                                                 &step->source, error);
        if (!node)
            ht_fail_within(error, "%s", step->where);
        return node;
    }
    const ht_node *inputs[HT_MAX_INPUTS];
    collect_inputs(graph, step, results, inputs);
    return ht_graph_check_inputs(builder->recipe, step, inputs, error) &&
                   check_models(builder->recipe, step, results, error)
               ? ht_step_build(builder, graph, step, inputs, results, error)
               : NULL;
}

ht_graph *ht_graph_build(const ht_builder *builder, const ht_node **results, ht_output *outputs,
                         GError **error)
{
    const ht_recipe *recipe = builder->recipe;
    g_autoptr(ht_graph) graph = ht_graph_new(recipe->precision);
    for (int i = 0; i < recipe->step_count; i++) {
        results[i] = add_step(builder, graph, i, results, error);
        if (!results[i])
            return NULL;
    }
    for (int i = 0; i < recipe->output_count; i++) {
        const ht_recipe_output *output = &recipe->outputs[i];
        if (!ht_graph_add_output(graph, results[output->input], &output->options,
                                 &builder->demands[i], &outputs[i], error)) {
            ht_fail_within(error, "%s", output->where);
            return NULL;
        }
    }
    return g_steal_pointer(&graph);
}
