/* Each recipe is checked from its own copy of the script, in which the swept key is set. */
#include "apps/preview/variant.h"

#include <string.h>

#include "text/words.h"

enum { MOST_VALUES = 16 };

static void free_variation(void *data)
{
    ht_variation *variation = data;
    ht_recipe_free(variation->recipe);
    g_free(variation->section);
    g_free(variation->setting);
    g_free(variation);
}

static bool assign(ht_variation *variation, ht_script *script, const char *target,
                   const char *value, GError **error)
{
    g_autofree char *assignment = g_strconcat(target, "=", value, NULL);
    const ht_section *section = ht_script_assign(script, assignment, "sweep", error);
    if (!section)
        return false;
    const ht_key *key = section->keys->pdata[section->keys->len - 1];
    variation->section = g_strdup(section->name);
    variation->setting = g_strdup_printf("%s = %s", key->name, key->value);
    return true;
}

/* The values between commas, each with the quotes that let it hold commas of its own. */
static GPtrArray *split_values(const char *list)
{
    GPtrArray *values = g_ptr_array_new_with_free_func(g_free);
    while (*(list += strspn(list, ", "))) {
        const char *end = list;
        g_free(ht_text_unquote(list, &end));
        end = strchrnul(end, ',');
        g_ptr_array_add(values, g_strndup(list, end - list));
        list = end;
    }
    return values;
}

static GPtrArray *parse_sweep(const char *sweep, char **target, GError **error)
{
    const char *equals = strchrnul(sweep, '=');
    *target = g_strstrip(g_strndup(sweep, equals - sweep));
    const char *dot = strrchr(*target, '.');
    g_autoptr(GPtrArray) values = split_values(*equals ? equals + 1 : "");
    g_autofree char *shown = ht_text_excerpt(sweep);
    if (!values->len || !dot || dot == *target || !dot[1])
        ht_fail(error, HT_REFUSED, "sweep `%s`: write STEP.KEY=A,B,C, as in gaussian.sigma=1,2,4",
                shown);
    else if (values->len > MOST_VALUES)
        ht_fail(error, HT_REFUSED, "sweep `%s`: it is over the limit of %d values", shown,
                MOST_VALUES);
    else
        return g_steal_pointer(&values);
    return NULL;
}

GPtrArray *ht_variations_new(const ht_script *script, const char *sweep, ht_registry *registry,
                             const ht_log *log, GError **error)
{
    g_autofree char *target = NULL;
    g_autoptr(GPtrArray) values = sweep ? parse_sweep(sweep, &target, error) : NULL;
    if (sweep && !values)
        return NULL;
    g_autoptr(GPtrArray) variations = g_ptr_array_new_with_free_func(free_variation);
    for (guint i = 0; i < (values ? values->len : 1); i++) {
        ht_variation *variation = g_new0(ht_variation, 1);
        g_ptr_array_add(variations, variation);
        g_autoptr(ht_script) copy = ht_script_copy(script);
        if (values && !assign(variation, copy, target, values->pdata[i], error))
            return NULL;
        variation->recipe = ht_script_check(copy, registry, log, error);
        if (!variation->recipe)
            return NULL;
    }
    return g_steal_pointer(&variations);
}

char *ht_output_title(const ht_recipe_output *output)
{
    return g_strjoin(" ", "output", output->name, NULL);
}

static bool is_swept(const ht_variation *variation, const char *title)
{
    g_autofree char *name = ht_name_fold(title);
    return g_strcmp0(name, variation->section) == 0;
}

bool *ht_variation_reach(const ht_variation *variation)
{
    const ht_recipe *recipe = variation->recipe;
    bool *reached = g_new0(bool, recipe->step_count + recipe->output_count);
    for (int i = 0; i < recipe->step_count; i++) {
        const ht_recipe_step *step = &recipe->steps[i];
        reached[i] =
            is_swept(variation, step->name) || (step->entry && is_swept(variation, "pipeline"));
        for (int k = 0; k < step->input_count; k++)
            reached[i] |= reached[step->inputs[k]];
        for (int k = 0; step->entry && k < step->entry->param_count; k++)
            if (step->entry->filter.params[k].kind == HT_STEP && step->args[k].value.given)
                reached[i] |= reached[step->args[k].step];
    }
    for (int i = 0; i < recipe->output_count; i++) {
        g_autofree char *title = ht_output_title(&recipe->outputs[i]);
        reached[recipe->step_count + i] =
            is_swept(variation, title) || reached[recipe->outputs[i].input];
    }
    return reached;
}
