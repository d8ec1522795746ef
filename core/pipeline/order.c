/* A depth-first topological sort. The path of the search is kept, so that a cycle can be named step
 * by step. */
#include "pipeline/order.h"

#include "text/ini.h"

typedef struct sorter {
    const ht_recipe *recipe;
    int *sorted, count; /* steps, each after those that it names */
    int *trail, depth;  /* the steps being visited */
    bool *done;
} sorter;

/* Returns a pointer to each index by which `step` refers to another: its inputs, and its parameters
 * of the kind HT_STEP. */
static GPtrArray *links_of(const ht_recipe_step *step)
{
    GPtrArray *links = g_ptr_array_new();
    for (int i = 0; i < step->input_count; i++)
        g_ptr_array_add(links, &step->inputs[i]);
    for (int i = 0; step->entry && i < step->entry->param_count; i++)
        if (step->entry->filter.params[i].kind == HT_STEP && step->args[i].value.given)
            g_ptr_array_add(links, &step->args[i].step);
    return links;
}

static bool refuse_cycle(const sorter *self, int start, GError **error)
{
    const ht_recipe_step *steps = self->recipe->steps, *first = &steps[self->trail[start]];
    g_autoptr(GString) cycle = g_string_new(NULL);
    for (int i = start; i < self->depth; i++)
        g_string_append_printf(cycle, "%s needs ", steps[self->trail[i]].name);
    return ht_refuse(error, first->where,
                     "the steps form a cycle: %s%s; change an input (a step with none reads the "
                     "one above)",
                     cycle->str, first->name);
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than the limit on steps */
static bool visit(sorter *self, int step, GError **error)
{
    if (self->done[step])
        return true;
    for (int i = 0; i < self->depth; i++)
        if (self->trail[i] == step)
            return refuse_cycle(self, i, error);

    self->trail[self->depth++] = step;
    g_autoptr(GPtrArray) links = links_of(&self->recipe->steps[step]);
    for (guint i = 0; i < links->len; i++)
        if (!visit(self, *(int *)links->pdata[i], error))
            return false;
    self->depth--;
    self->done[step] = true;
    self->sorted[self->count++] = step;
    return true;
}

/* `sorted` is NULL if the steps are in order already. */
static bool *find_needed(const ht_recipe *recipe, const int *sorted)
{
    bool *needed = g_new0(bool, recipe->step_count);
    needed[0] = true;
    for (int i = 0; i < recipe->output_count; i++)
        needed[recipe->outputs[i].input] = true;
    for (int i = 0; i < recipe->table_count; i++)
        for (int k = 0; k < recipe->tables[i].input_count; k++)
            needed[recipe->tables[i].inputs[k]] = true;
    for (int i = recipe->step_count - 1; i >= 0; i--) {
        const int step = sorted ? sorted[i] : i;
        g_autoptr(GPtrArray) links = links_of(&recipe->steps[step]);
        for (guint k = 0; needed[step] && k < links->len; k++)
            needed[*(int *)links->pdata[k]] = true;
    }
    return needed;
}

bool *ht_recipe_needed(const ht_recipe *recipe)
{
    return find_needed(recipe, NULL);
}

static void rearrange(ht_recipe *recipe, const int *sorted, const ht_log *log)
{
    g_autofree bool *needed = find_needed(recipe, sorted);
    g_autofree int *moved_to = g_new0(int, recipe->step_count);
    g_autofree ht_recipe_step *before = recipe->steps;
    int count = recipe->step_count;
    recipe->steps = g_new0(ht_recipe_step, count);
    recipe->step_count = 0;
    for (int i = 0; i < count; i++) {
        ht_recipe_step *step = &before[sorted[i]];
        if (!needed[sorted[i]]) {
            ht_say(log, HT_WARNING, "%s: the step '%s' feeds no output, so it is skipped",
                   step->where, step->name);
            ht_recipe_step_clear(step);
            continue;
        }
        g_autoptr(GPtrArray) links = links_of(step);
        for (guint k = 0; k < links->len; k++)
            *(int *)links->pdata[k] = moved_to[*(int *)links->pdata[k]];
        moved_to[sorted[i]] = recipe->step_count;
        recipe->steps[recipe->step_count++] = *step;
    }
    for (int i = 0; i < recipe->output_count; i++)
        recipe->outputs[i].input = moved_to[recipe->outputs[i].input];
    for (int i = 0; i < recipe->table_count; i++)
        for (int k = 0; k < recipe->tables[i].input_count; k++)
            recipe->tables[i].inputs[k] = moved_to[recipe->tables[i].inputs[k]];
}

bool ht_recipe_order(ht_recipe *recipe, const ht_log *log, GError **error)
{
    g_autofree int *sorted = g_new0(int, recipe->step_count);
    g_autofree int *trail = g_new0(int, recipe->step_count);
    g_autofree bool *done = g_new0(bool, recipe->step_count);
    sorter self = {.recipe = recipe, .sorted = sorted, .trail = trail, .done = done};
    for (int i = 0; i < recipe->step_count; i++)
        if (!visit(&self, i, error))
            return false;
    rearrange(recipe, sorted, log);
    return true;
}
