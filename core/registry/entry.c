/* Checks what a filter declares, whether it came from C or from a .cl header, and fills in its
 * defaults. So a plugin's mistakes show when it is loaded, not when it is first used. */
#include "registry/entry.h"

#include <dlfcn.h>
#include <string.h>

#include "text/value.h"
#include "text/words.h"

ht_module *ht_module_new(const char *path)
{
    ht_module *module = g_new(ht_module, 1);
    *module = (ht_module){.path = g_strdup(path),
                          .entries = g_ptr_array_new(),
                          .memory = g_ptr_array_new_with_free_func(g_free)};
    return module;
}

void ht_module_free(ht_module *module)
{
    if (module->library)
        dlclose(module->library);
    g_ptr_array_unref(module->entries);
    g_ptr_array_unref(module->memory);
    g_bytes_unref(module->contents);
    g_free(module->path);
    g_free(module);
}

void *ht_module_keep(ht_module *module, void *block)
{
    g_ptr_array_add(module->memory, block);
    return block;
}

static bool is_listed(const char *name, const char *list)
{
    g_auto(GStrv) names = ht_names_split(list);
    return g_strv_contains((const char *const *)names, name);
}

static bool check_name(const char *name, const char *allowed, const char *reserved, GError **error)
{
    if (!g_ascii_islower(*name) || name[strspn(name, allowed)])
        return ht_fail(error, HT_REFUSED,
                       "a name is a lower-case letter, then such letters, digits or underscores");
    return !is_listed(name, reserved) ||
           ht_fail(error, HT_REFUSED, "pipelines reserve that name; choose another");
}

bool ht_param_check(const ht_param *params, int index, GError **error)
{
    const ht_param *param = &params[index];
    if (!check_name(param->name, G_CSET_a_2_z G_CSET_DIGITS "_", "filter, input, border", error))
        return false;
    for (int i = 0; i < index; i++)
        if (g_str_equal(params[i].name, param->name))
            return ht_fail(error, HT_REFUSED, "it is declared twice");
    if ((unsigned)param->kind > HT_FILE)
        return ht_fail(error, HT_REFUSED, "its kind, %d, is unknown", (int)param->kind);
    bool is_number = param->kind == HT_NUMBER || param->kind == HT_INTEGER;
    if ((unsigned)param->quantity > HT_METRES ||
        (param->quantity && !is_number && (param->kind != HT_LIST || param->quantity != HT_METRES)))
        return ht_fail(error, HT_REFUSED, "a parameter of its kind cannot have that unit");
    if (!(param->min <= param->max))
        return ht_fail(error, HT_REFUSED, "min is above max; for no upper limit use INFINITY");
    if (param->kind == HT_CHOICE && (!param->choices || !*param->choices))
        return ht_fail(error, HT_REFUSED, "it is a choice with no choices");
    if (param->preset && (param->kind == HT_STEP || param->kind == HT_FILE))
        return ht_fail(error, HT_REFUSED, "a step or a file can have no default");
    g_auto(ht_arg) preset = {0};
    if (param->preset && !ht_value_parse(param, param->preset, &preset, error))
        return ht_fail_within(error, "default '%s'", param->preset);
    return true;
}

bool ht_param_excuses(const ht_param *other, const ht_param *param)
{
    if (param->quantity != HT_LENGTH || param->min > 0 || param->preset || param->optional ||
        !g_str_has_prefix(other->name, param->name))
        return false;
    const char *ending = other->name + strlen(param->name);
    return g_str_equal(ending, "_z") || g_str_equal(ending, "_t");
}

static bool check_define(const ht_define *define, GError **error)
{
    if (!*define->name || define->name[ht_identifier_length(define->name)])
        return ht_fail(error, HT_REFUSED, "that is no name for a macro");
    if (g_ascii_strncasecmp(define->name, "ht_", strlen("ht_")) == 0)
        return ht_fail(error, HT_REFUSED, "names that start with HT_ are halotile's; use another");
    if (!define->value)
        return ht_fail(error, HT_REFUSED, "it has no value");
    if (define->vendor && !is_listed(define->vendor, HT_VENDORS))
        return ht_fail(error, HT_REFUSED, "vendor '%s' is none of %s", define->vendor, HT_VENDORS);
    if (define->kind && !is_listed(define->kind, "gpu, cpu"))
        return ht_fail(error, HT_REFUSED, "kind '%s' is neither gpu nor cpu", define->kind);
    return true;
}

static bool check_filter(const ht_entry *entry, GError **error)
{
    const ht_filter *filter = &entry->filter;
    if (!check_name(filter->name, G_CSET_a_2_z G_CSET_DIGITS "_-", "pipeline, source, output",
                    error))
        return false;
    if (!entry->build)
        return ht_fail(error, HT_REFUSED, "it has no build function");
    if (filter->min_inputs < 1 || filter->max_inputs < filter->min_inputs ||
        filter->max_inputs > HT_MAX_INPUTS)
        return ht_fail(error, HT_REFUSED, "it takes %d to %d inputs, which is not within 1 to %d",
                       filter->min_inputs, filter->max_inputs, HT_MAX_INPUTS);
    if (filter->scratch < 0)
        return ht_fail(error, HT_REFUSED, "its scratch is negative");
    for (const ht_define *define = filter->defines; define->name; define++)
        if (!check_define(define, error))
            return ht_fail_within(error, "define '%s'", define->name);
    return true;
}

bool ht_module_add(ht_module *module, ht_entry *entry, GError **error)
{
    ht_filter *filter = &entry->filter;
    if (!filter->name)
        return ht_fail(error, HT_REFUSED, "filter %u has no name", module->entries->len + 1);
    for (guint i = 0; i < module->entries->len; i++)
        if (g_str_equal(((ht_entry *)module->entries->pdata[i])->filter.name, filter->name))
            return ht_fail(error, HT_REFUSED, "it lists the filter '%s' twice", filter->name);

    entry->path = module->path;
    entry->contents = module->contents;
    filter->summary = filter->summary ? filter->summary : "";
    filter->inputs = filter->inputs ? filter->inputs : "image";
    filter->min_inputs = filter->min_inputs ? filter->min_inputs : 1;
    filter->max_inputs = filter->max_inputs ? filter->max_inputs : filter->min_inputs;
    while (filter->params[entry->param_count].name)
        entry->param_count++;
    if (!check_filter(entry, error))
        return ht_fail_within(error, "filter '%s'", filter->name);
    g_ptr_array_add(module->entries, entry);
    return true;
}
