/* Describes filters as JSON. A plugin's texts may hold any bytes, so they are made valid UTF-8. */
#include <math.h>

#include "registry/registry.h"
#include "text/units.h"
#include "text/value.h"
#include "text/words.h"

static json_t *text_or_null(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return valid ? json_string(valid) : json_null();
}

static json_t *report_names(const char *list)
{
    g_auto(GStrv) names = ht_names_split(list ? list : "");
    json_t *array = json_array();
    for (char **name = names; *name; name++)
        json_array_append_new(array, text_or_null(*name));
    return array;
}

static json_t *report_limit(const ht_param *param, double limit)
{
    if ((param->min == 0 && param->max == 0) || isinf(limit))
        return json_null();
    bool whole = limit == floor(limit) && fabs(limit) < 0x1p53;
    return whole ? json_integer((json_int_t)limit) : json_real(limit);
}

static json_t *report_param(const ht_param *params, const ht_param *param)
{
    g_auto(GStrv) kinds = ht_names_split(HT_KIND_NAMES);
    g_auto(GStrv) quantities = ht_names_split(HT_QUANTITY_NAMES);
    json_t *row = json_pack(
        "{ss ss so sb so so so so ss?}", "name", param->name, "kind", kinds[param->kind], "default",
        text_or_null(param->preset), "required", !param->preset && !param->optional, "min",
        report_limit(param, param->min), "max", report_limit(param, param->max), "choices",
        report_names(param->choices), "help", text_or_null(param->help), "unit",
        param->quantity ? quantities[param->quantity] : NULL);
    json_t *others = json_array();
    for (const ht_param *other = params; other->name; other++)
        if (ht_param_excuses(other, param))
            json_array_append_new(others, json_string(other->name));
    json_object_set_new(row, "required_unless", others);
    return row;
}

static json_t *report_entry(const ht_entry *entry)
{
    const ht_filter *filter = &entry->filter;
    json_t *params = json_array(), *defines = json_array();
    for (const ht_param *param = filter->params; param->name; param++)
        json_array_append_new(params, report_param(filter->params, param));
    for (const ht_define *define = filter->defines; define->name; define++)
        json_array_append_new(defines, json_pack("{ss so ss? ss?}", "name", define->name, "value",
                                                 text_or_null(define->value), "vendor",
                                                 define->vendor, "kind", define->kind));
    return json_pack("{ss so so so si si so so sI so}", "name", filter->name, "summary",
                     text_or_null(filter->summary), "help", text_or_null(filter->help), "inputs",
                     report_names(filter->inputs), "min_inputs", filter->min_inputs, "max_inputs",
                     filter->max_inputs, "parameters", params, "defines", defines, "scratch_bytes",
                     (json_int_t)filter->scratch, "path", text_or_null(entry->path));
}

json_t *ht_registry_report(ht_registry *registry, const char *name, GError **error)
{
    if (name) {
        const ht_entry *entry = ht_registry_find(registry, name);
        if (entry)
            return json_pack("{s[o]}", "filters", report_entry(entry));
        ht_registry_refuse(registry, name, "", error);
        return NULL;
    }
    g_autoptr(GPtrArray) names = ht_registry_names(registry);
    json_t *filters = json_array();
    for (guint i = 0; i < names->len; i++)
        json_array_append_new(filters, report_entry(ht_registry_find(registry, names->pdata[i])));
    return json_pack("{so}", "filters", filters);
}
