#include "graph/build.h"

#include <inttypes.h>
#include <math.h>

#include "base/type.h"
#include "graph/shown.h"
#include "graph/step.h"

/* Georeferencing that puts every corner this close, in pixels, counts as the same. */
#define GRID_TOLERANCE 0.05

static bool same_ground(const ht_image *a, const ht_image *b)
{
    if (!a->georeferenced || !b->georeferenced)
        return true;
    const double *p = a->ground, *q = b->ground;
    double pixel = fmin(hypot(p[1], p[4]), hypot(p[2], p[5]));
    for (int corner = 0; corner < 4; corner++) {
        double x = corner & 1 ? (double)a->width : 0, y = corner & 2 ? (double)a->height : 0;
        if (hypot(p[0] - q[0] + x * (p[1] - q[1]) + y * (p[2] - q[2]),
                  p[3] - q[3] + x * (p[4] - q[4]) + y * (p[5] - q[5])) > GRID_TOLERANCE * pixel)
            return false;
    }
    return true;
}

static bool repeats_to_fit(int64_t a, int64_t b)
{
    return a == b || a == 1 || b == 1;
}

static bool check_pair(const char *name_a, const ht_image *a, const char *name_b, const ht_image *b,
                       GError **error)
{
    if (a->width != b->width || a->height != b->height)
        return ht_fail(error, HT_REFUSED,
                       "its inputs differ in size: %s is %" PRId64 " x %" PRId64
                       " and %s is %" PRId64 " x %" PRId64 "; resize one with `like`",
                       name_a, a->width, a->height, name_b, b->width, b->height);
    if (!repeats_to_fit(a->depth, b->depth) || !repeats_to_fit(a->frames, b->frames))
        return ht_fail(error, HT_REFUSED,
                       "its inputs differ in planes: %s has %" PRId64 " along z and %" PRId64
                       " along t, and %s has %" PRId64 " and %" PRId64,
                       name_a, a->depth, a->frames, name_b, b->depth, b->frames);
    if (!same_ground(a, b))
        return ht_fail(
            error, HT_REFUSED,
            "its inputs %s and %s differ in georeferencing; warp one to the other's grid", name_a,
            name_b);
    return true;
}

static bool check_inputs(const ht_recipe *recipe, const ht_recipe_step *step,
                         const ht_node *const *inputs, GError **error)
{
    for (int i = 1; i < step->input_count; i++)
        for (int j = 0; j < i; j++)
            if (!check_pair(recipe->steps[step->inputs[j]].name, &inputs[j]->image,
                            recipe->steps[step->inputs[i]].name, &inputs[i]->image, error))
                return ht_fail_within(error, "%s: step %s", step->where, step->name);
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
        const ht_node *node = ht_graph_add_input(graph, step->name, index, &builder->inputs[index],
                                                 &step->source, error);
        if (!node)
            ht_fail_within(error, "%s", step->where);
        return node;
    }
    const ht_node *inputs[HT_MAX_INPUTS];
    collect_inputs(graph, step, results, inputs);
    return check_inputs(builder->recipe, step, inputs, error)
               ? ht_step_build(builder, graph, step, inputs, results, error)
               : NULL;
}

static bool add_steps(const ht_builder *builder, ht_graph *graph, const ht_node **results,
                      GError **error)
{
    for (int i = 0; i < builder->recipe->step_count; i++) {
        results[i] = add_step(builder, graph, i, results, error);
        if (!results[i])
            return false;
    }
    return true;
}

static const ht_statistics *gather_nothing(const ht_builder *builder G_GNUC_UNUSED,
                                           const ht_graph *graph G_GNUC_UNUSED,
                                           const ht_reduce *reduce G_GNUC_UNUSED, GError **error)
{
    ht_fail(error, HT_FAILED, "no statistics are gathered on trial");
    return NULL;
}

/* Builds the steps on trial. One that gathers statistics ends the trial, and the answer is yes. */
static bool may_unpack(const ht_builder *builder)
{
    ht_builder trial = *builder;
    trial.gather = gather_nothing;
    trial.log = &(ht_log){0};
    g_autoptr(ht_graph) graph = ht_graph_new(false);
    g_autofree const ht_node **results = g_new0(const ht_node *, builder->recipe->step_count);
    g_autoptr(GError) cause = NULL;
    return !add_steps(&trial, graph, results, &cause) || graph->unpacks;
}

static bool works_in_double(const ht_builder *builder)
{
    const ht_recipe *recipe = builder->recipe;
    if (recipe->precision != HT_PRECISION_AUTO)
        return recipe->precision == HT_PRECISION_DOUBLE;
    bool is_fine = false;
    for (int i = 0; i < recipe->step_count; i++) {
        const ht_graph_input *input = &builder->inputs[i];
        if (input->image && ht_type_needs_double(input->image->type))
            return true;
        is_fine |= input->image && ht_input_is_finely_packed(input, &recipe->steps[i].source);
    }
    return is_fine && may_unpack(builder);
}

ht_graph *ht_graph_build(const ht_builder *builder, ht_output *outputs, GError **error)
{
    const ht_recipe *recipe = builder->recipe;
    g_autoptr(ht_graph) graph = ht_graph_new(works_in_double(builder));
    g_autofree const ht_node **own = g_new0(const ht_node *, recipe->step_count);
    const ht_node **results = builder->results ? builder->results : own;
    if (!add_steps(builder, graph, results, error))
        return NULL;
    for (int i = 0; i < recipe->output_count; i++) {
        const ht_recipe_output *output = &recipe->outputs[i];
        if (!ht_graph_add_output(graph, results[output->input], &output->options, &outputs[i],
                                 error)) {
            ht_fail_within(error, "%s", output->where);
            return NULL;
        }
    }
    return g_steal_pointer(&graph);
}
