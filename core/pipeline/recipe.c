/* Frees a recipe, and works out the paths that it reads and writes for one main input and output.
 * check.c makes recipes. */
#include "pipeline/recipe.h"

#include <string.h>

#include "formats/formats.h"
#include "pipeline/file_keys.h"
#include "pipeline/order.h"
#include "pipeline/pattern.h"
#include "text/value.h"

void ht_recipe_step_clear(ht_recipe_step *step)
{
    for (int i = 0; step->args && i < step->entry->param_count; i++) {
        ht_value_clear(&step->args[i].value);
        g_free(step->args[i].where);
    }
    g_free(step->args);
    g_free(step->name);
    g_free(step->where);
    g_free(step->inputs);
    g_free(step->file);
    ht_source_keys_clear(&step->source);
}

void ht_recipe_free(ht_recipe *recipe)
{
    if (!recipe)
        return;
    for (int i = 0; i < recipe->step_count; i++)
        ht_recipe_step_clear(&recipe->steps[i]);
    for (int i = 0; i < recipe->output_count; i++) {
        g_free(recipe->outputs[i].name);
        g_free(recipe->outputs[i].where);
        ht_output_keys_clear(&recipe->outputs[i].options);
    }
    for (int i = 0; i < recipe->table_count; i++) {
        g_free(recipe->tables[i].name);
        g_free(recipe->tables[i].title);
        g_free(recipe->tables[i].where);
        g_free(recipe->tables[i].inputs);
    }
    g_free(recipe->tables);
    g_free(recipe->steps);
    g_free(recipe->outputs);
    g_free(recipe->description);
    g_free(recipe->folder);
    g_free(recipe->path);
    g_free(recipe->text);
    g_free(recipe);
}

char *ht_recipe_input_path(const ht_recipe *recipe, int step, const char *main_input)
{
    const char *pattern = recipe->steps[step].file;
    if (!pattern)
        return g_strdup(main_input);
    g_autofree char *path = ht_pattern_expand(pattern, main_input, NULL);
    return ht_path_resolve(ht_pattern_is_relative(pattern) ? recipe->folder : ".", path);
}

static void add_file_parameters(const ht_recipe_step *step, GPtrArray *paths)
{
    for (int i = 0; step->entry && i < step->entry->param_count; i++)
        if (step->entry->filter.params[i].kind == HT_FILE && step->args[i].value.text)
            g_ptr_array_add(paths, g_strdup(step->args[i].value.text));
}

GPtrArray *ht_recipe_files(const ht_recipe *recipe, bool all)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < recipe->step_count; i++)
        add_file_parameters(&recipe->steps[i], paths);
    for (int i = 0; all && i < recipe->step_count; i++)
        if (recipe->steps[i].entry)
            g_ptr_array_add(paths, g_strdup(recipe->steps[i].entry->path));
    if (all && recipe->path)
        g_ptr_array_add(paths, g_strdup(recipe->path));
    return paths;
}

char *ht_recipe_output_path(const ht_recipe *recipe, int output, const char *main_output)
{
    const char *name = recipe->outputs[output].name;
    return name ? ht_formats_named_output(main_output, name) : g_strdup(main_output);
}

bool ht_path_is_table(const char *path)
{
    const char *ending = strrchr(ht_path_extension(path), '.');
    return ending && g_ascii_strcasecmp(ending, ".csv") == 0;
}

char *ht_recipe_table_path(const ht_recipe *recipe, int table, const char *main_output)
{
    const char *name = recipe->tables[table].name;
    if (!name && ht_path_is_table(main_output))
        return g_strdup(main_output);
    return g_strdup_printf("%.*s%s%s.csv", (int)(ht_path_extension(main_output) - main_output),
                           main_output, name ? "." : "", name ? name : "");
}

GPtrArray *ht_recipe_written(const ht_recipe *recipe, const char *main_output)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    bool has_images = !recipe->table_count || !ht_path_is_table(main_output);
    for (int i = 0; has_images && i < recipe->output_count; i++)
        g_ptr_array_add(paths, ht_recipe_output_path(recipe, i, main_output));
    for (int i = 0; i < recipe->table_count; i++)
        g_ptr_array_add(paths, ht_recipe_table_path(recipe, i, main_output));
    return paths;
}
