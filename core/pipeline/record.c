/* Writes the pipeline's text that outputs carry, without the folders of absolute paths and URLs,
 * and without credentials. */
#include <string.h>

#include "base/secrets.h"
#include "pipeline/pattern.h"
#include "pipeline/script.h"

static bool names_file(const ht_recipe_step *step, const ht_key *key)
{
    if (!step->entry)
        return g_str_equal(key->name, "file");
    for (const ht_param *param = step->entry->filter.params; param->name; param++)
        if (g_str_equal(param->name, key->name))
            return param->kind == HT_FILE;
    return g_str_equal(key->name, "filter") && g_str_has_suffix(key->value, ".cl");
}

/* NULL for a section that is no step, or one that feeds no output. */
static const ht_recipe_step *step_of(const ht_recipe *recipe, const ht_section *section)
{
    for (int i = 1; i < recipe->step_count; i++)
        if (g_str_equal(recipe->steps[i].name, section->name))
            return &recipe->steps[i];
    return NULL;
}

/* An output may be published, and the names of folders can reveal its maker's accounts, clients and
 * projects. */
static char *public_value(const ht_recipe_step *step, const ht_key *key)
{
    /* The kinds of an unused step's keys are no longer known. Nothing will read those keys, so any
     * that looks like a path is cut. */
    bool is_path = step ? names_file(step, key) : !g_str_equal(key->name, "description");
    return is_path ? ht_pattern_public(key->value) : ht_without_secrets(key->value);
}

void ht_script_record(const ht_script *script, ht_recipe *recipe)
{
    g_autoptr(GPtrArray) sections = g_ptr_array_new_with_free_func((GDestroyNotify)ht_section_free);
    for (guint i = 0; i < script->sections->len; i++) {
        const ht_section *from = script->sections->pdata[i];
        const ht_recipe_step *step = step_of(recipe, from);
        ht_section *to = ht_section_new(from->title, from->where, NULL);
        g_ptr_array_add(sections, to);
        for (guint k = 0; k < from->keys->len; k++) {
            const ht_key *key = from->keys->pdata[k];
            g_autofree char *value = public_value(step, key);
            ht_section_add(to, key->name, value, key->where, NULL);
        }
    }
    recipe->text = ht_ini_write(sections);
    recipe->path = g_strdup(script->path);
}
