/* Turns a script into a recipe. It first lists the names of all steps, then works out what each
 * section means and refuses whatever is wrong with it, and last puts the steps in order. */
#include <string.h>

#include "pipeline/file_keys.h"
#include "pipeline/order.h"
#include "pipeline/pattern.h"
#include "pipeline/script.h"
#include "text/value.h"
#include "text/words.h"

enum { MAX_STEPS = 1024, MAX_OUTPUTS = 64 };

static const ht_param border_key = {
    .name = "border", .kind = HT_CHOICE, .choices = "reflect, mirror, nearest, constant, wrap"};
static const ht_border borders[] = {HT_BORDER_REFLECT, HT_BORDER_MIRROR, HT_BORDER_NEAREST,
                                    HT_BORDER_CONSTANT, HT_BORDER_WRAP};

typedef struct checker {
    ht_script *script;
    ht_registry *registry;
    ht_recipe *recipe;
    GPtrArray *names; /* of the steps, by index */
    double border;    /* the index of the pipeline's border in `borders`, or -1 */
    int above;        /* the nearest filter step above, or 0 for the source */
    int next_step;
    int file_count;
    bool main_output_floats; /* [output] takes the last filter step, wherever it stands */
} checker;

/* ---- Names and paths ---- */

static bool find_step(const checker *self, const ht_key *key, const char *name, int *index,
                      GError **error)
{
    g_autofree char *folded = ht_name_fold(name);
    guint found = 0;
    if (g_ptr_array_find_with_equal_func(self->names, folded, g_str_equal, &found)) {
        *index = (int)found;
        return true;
    }
    g_autofree char *shown = ht_text_excerpt(name);
    g_autofree char *hint = NULL;
    if (ht_section_role(folded) == HT_ROLE_OUTPUT)
        hint = g_strdup("an output is not a step, so name the step that feeds it");
    else if (strcasestr(folded, ".tif"))
        hint = g_strdup("to read a file, name a section that has 'file =' in it");
    else
        hint = ht_names_hint(folded, self->names);
    return ht_refuse(error, key->where, "unknown %s '%s'; %s",
                     g_str_equal(key->name, "input") ? "input" : "step", shown, hint);
}

/* Splits a list of steps. Blanks separate them too, unless the whole value is one step's name. */
static char **input_names(const checker *self, const ht_key *key)
{
    g_autofree char *list = ht_name_fold(key->value);
    if (strpbrk(key->value, ",\n") ||
        g_ptr_array_find_with_equal_func(self->names, list, g_str_equal, NULL))
        return ht_names_split(key->value);
    return ht_names_split(g_strdelimit(list, " ", ','));
}

/* A path in an added step or an override starts from the working directory, not from the pipeline's
 * folder. */
static void anchor_typed_path(const checker *self, ht_key *key)
{
    if (!key->typed || !self->script->folder || !*key->value || !ht_pattern_is_relative(key->value))
        return;
    g_autofree char *here =
        self->script->directory ? g_strdup(self->script->directory) : g_get_current_dir();
    g_autofree char *relative = key->value;
    key->value = ht_path_resolve(here, relative);
}

/* ---- Steps ---- */

static bool check_inputs(const checker *self, const ht_section *section, ht_recipe_step *step,
                         GError **error)
{
    const ht_filter *filter = &step->entry->filter;
    const ht_key *key = ht_section_find(section, "input");
    g_auto(GStrv) names = key ? input_names(self, key) : NULL;
    int count = key ? (int)g_strv_length(names) : 1;
    if (count > HT_MAX_INPUTS)
        return ht_refuse(error, key->where, "%d inputs are over the limit of %d", count,
                         HT_MAX_INPUTS);
    step->input_count = count;
    step->inputs = g_new0(int, count + 1);
    step->inputs[0] = self->above;
    for (int i = 0; key && i < count; i++)
        if (!find_step(self, key, names[i], &step->inputs[i], error))
            return false;
    if (count >= filter->min_inputs && count <= filter->max_inputs)
        return true;

    g_autofree char *wanted =
        filter->min_inputs < filter->max_inputs
            ? g_strdup_printf("%d to %d inputs", filter->min_inputs, filter->max_inputs)
            : g_strdup_printf("%d input%s", filter->min_inputs, filter->min_inputs > 1 ? "s" : "");
    return ht_refuse(error, key ? key->where : section->where,
                     "%s takes %s (%s), not %d; list the steps in 'input ='", filter->name, wanted,
                     filter->inputs, count);
}

static bool is_excused(const ht_section *section, const ht_param *params, const ht_param *param)
{
    for (const ht_param *other = params; other->name; other++)
        if (ht_param_excuses(other, param) && ht_section_find(section, other->name))
            return true;
    return false;
}

static bool check_arg(const checker *self, const ht_section *section, const ht_param *params,
                      const ht_param *param, ht_recipe_arg *arg, GError **error)
{
    ht_key *key = ht_section_find(section, param->name);
    arg->where = g_strdup(key ? key->where : section->where);
    if (!key && param->preset)
        return ht_value_parse(param, param->preset, &arg->value, error);
    if (!key)
        return param->optional || is_excused(section, params, param) ||
               ht_refuse(error, section->where, "[%s] needs the key '%s'%s%s", section->title,
                         param->name, param->help ? ": " : "", param->help ? param->help : "");

    if (param->kind == HT_FILE)
        anchor_typed_path(self, key);
    if (!ht_key_parse(key, param, &arg->value, error))
        return false;
    if (param->kind == HT_FILE) {
        g_free((char *)arg->value.text);
        arg->value.text = ht_path_resolve(self->recipe->folder, key->value);
    }
    return param->kind != HT_STEP || find_step(self, key, key->value, &arg->step, error);
}

static const ht_entry *find_filter(const checker *self, const ht_section *section, GError **error)
{
    ht_key *key = ht_section_find(section, "filter");
    const char *name = key ? key->value : section->name;
    const ht_entry *entry = ht_registry_find(self->registry, name);
    if (key && g_str_has_suffix(name, ".cl")) {
        anchor_typed_path(self, key);
        g_autofree char *path = ht_path_resolve(self->recipe->folder, key->value);
        entry = ht_registry_load(self->registry, path, error);
    } else if (!entry) {
        ht_registry_refuse(self->registry, name, key ? "" : "pipeline, source, output, table",
                           error);
    }
    if (!entry)
        ht_fail_within(error, "%s", key ? key->where : section->where);
    return entry;
}

static bool check_filter_step(const checker *self, const ht_section *section, ht_recipe_step *step,
                              GError **error)
{
    step->entry = find_filter(self, section, error);
    if (!step->entry)
        return false;
    const ht_param *params = step->entry->filter.params;
    double border = self->border;
    if (!ht_section_check_keys(section, params, "filter, input, border", error) ||
        !ht_section_number(section, &border_key, &border, error))
        return false;
    step->border = border < 0 ? HT_BORDER_STEP : borders[(int)border];
    step->args = g_new0(ht_recipe_arg, step->entry->param_count);
    for (int i = 0; i < step->entry->param_count; i++)
        if (!check_arg(self, section, params, &params[i], &step->args[i], error))
            return false;
    return check_inputs(self, section, step, error);
}

static bool check_file_step(checker *self, const ht_section *section, ht_recipe_step *step,
                            GError **error)
{
    if (++self->file_count > HT_MAX_INPUTS)
        return ht_refuse(error, section->where, "the pipeline is over the limit of %d inputs",
                         HT_MAX_INPUTS);
    ht_key *key = ht_section_find(section, "file");
    if (!*key->value || strchr(key->value, '\n'))
        return ht_refuse(error, key->where, "file needs one path, on one line");
    anchor_typed_path(self, key);
    g_autofree char *example = ht_pattern_expand(key->value, "example.tif", error);
    if (!example)
        return ht_fail_within(error, "%s", key->where);
    step->file = g_strdup(key->value);
    return ht_source_keys_parse(section, &step->source, error);
}

static bool is_file_step(const checker *self, const ht_section *section)
{
    if (!ht_section_find(section, "file") || ht_section_find(section, "filter"))
        return false;
    const ht_entry *namesake = ht_registry_find(self->registry, section->name);
    for (int i = 0; namesake && i < namesake->param_count; i++)
        if (g_str_equal(namesake->filter.params[i].name, "file"))
            return false;
    return true;
}

static bool check_step(checker *self, const ht_section *section, GError **error)
{
    int index = self->next_step++;
    ht_recipe_step *step = &self->recipe->steps[index];
    step->name = g_strdup(section->name);
    step->where = g_strdup(section->where);
    if (is_file_step(self, section))
        return check_file_step(self, section, step, error);
    if (!check_filter_step(self, section, step, error))
        return false;
    self->above = index;
    return true;
}

/* ---- The other sections ---- */

static bool check_reserved(const ht_section *section, ht_role role, GError **error)
{
    const ht_key *key = ht_section_find(section, "filter");
    if (key)
        return ht_refuse(error, key->where, "the name [%s] is reserved; give this step another",
                         section->title);
    key = ht_section_find(section, "file");
    if (key && role != HT_ROLE_PIPELINE)
        return ht_refuse(error, key->where, "[%s] takes no file: %s", section->title,
                         role == HT_ROLE_SOURCE
                             ? "it is the main input; give a second input another name"
                             : "the `output` option names it");
    return true;
}

static bool check_settings(checker *self, GError **error)
{
    static const ht_param precision_key = {
        .name = "precision", .kind = HT_CHOICE, .choices = "auto, single, double"};
    const ht_section *section = ht_ini_find(self->script->sections, "pipeline");
    const ht_key *description = section ? ht_section_find(section, "description") : NULL;
    self->recipe->description = g_strdup(description ? description->value : "");
    double precision = 0;
    self->border = -1;
    if (section &&
        (!check_reserved(section, HT_ROLE_PIPELINE, error) ||
         !ht_section_check_keys(section, NULL, "description, border, precision", error) ||
         !ht_section_number(section, &border_key, &self->border, error) ||
         !ht_section_number(section, &precision_key, &precision, error)))
        return false;
    self->recipe->precision = (ht_precision)precision;
    return true;
}

static bool check_source(const checker *self, const ht_section *section, GError **error)
{
    ht_recipe_step *step = &self->recipe->steps[0];
    g_free(step->where);
    step->where = g_strdup(section->where);
    return check_reserved(section, HT_ROLE_SOURCE, error) &&
           ht_source_keys_parse(section, &step->source, error);
}

static bool check_output(checker *self, const ht_section *section, GError **error)
{
    ht_recipe *recipe = self->recipe;
    ht_recipe_output *output = &recipe->outputs[0];
    const ht_key *key = ht_section_find(section, "input");
    if (g_str_equal(section->name, "output")) {
        g_free(output->where);
        self->main_output_floats = !key;
    } else {
        if (recipe->output_count == MAX_OUTPUTS)
            return ht_refuse(error, section->where, "the pipeline is over the limit of %d outputs",
                             MAX_OUTPUTS);
        if (strpbrk(section->title, "/\\"))
            return ht_refuse(error, section->where,
                             "an output's name goes into a file name, so it cannot hold a slash");
        /* If [output] stands below a filter step and above a named output, then the outputs lie
         * among the steps, and each takes the step above it. */
        self->main_output_floats = self->main_output_floats && recipe->outputs[0].input == 0;
        output = &recipe->outputs[recipe->output_count++];
        output->name = g_strchug(g_strdup(section->title + strcspn(section->title, " \t")));
    }
    output->where = g_strdup(section->where);
    output->input = self->above;
    if (!check_reserved(section, HT_ROLE_OUTPUT, error) ||
        !ht_output_keys_parse(section, &output->options, error))
        return false;
    if (key && strchr(key->value, ','))
        return ht_refuse(error, key->where, "an output takes 1 input; add [output NAME] for more");
    return !key || find_step(self, key, key->value, &output->input, error);
}

/* A user's own filter that is called `table` keeps that name. */
static ht_role role_of(const checker *self, const ht_section *section)
{
    return ht_section_is_table(section) && !ht_registry_find(self->registry, section->name)
               ? HT_ROLE_TABLE
               : ht_section_role(section->name);
}

static bool check_table(checker *self, const ht_section *section, GError **error)
{
    static const ht_param by_key = {
        .name = "by", .kind = HT_CHOICE, .choices = "label, image, plane, step"};
    ht_recipe *recipe = self->recipe;
    const ht_key *key = ht_section_find(section, "input");
    g_auto(GStrv) names = key ? input_names(self, key) : NULL;
    const int count = key ? (int)g_strv_length(names) : 1;
    double by = HT_BY_LABEL;
    if (recipe->table_count == MAX_OUTPUTS)
        return ht_refuse(error, section->where, "the pipeline is over the limit of %d tables",
                         MAX_OUTPUTS);
    if (strpbrk(section->title, "/\\"))
        return ht_refuse(error, section->where,
                         "a table's name goes into a file name, so it cannot hold a slash");
    if (key && (count < 1 || count > HT_MAX_INPUTS))
        return ht_refuse(error, key->where, "a table takes 1 to %d inputs, not %d", HT_MAX_INPUTS,
                         count);
    if (!ht_section_check_keys(section, NULL, "input, by", error) ||
        !ht_section_number(section, &by_key, &by, error))
        return false;
    if (key && count > 1 && by == HT_BY_STEP)
        return ht_refuse(error, key->where, "with by = step, a table takes one input, not %d",
                         count);
    const char *name = section->title + strcspn(section->title, " \t");
    ht_recipe_table *table = &recipe->tables[recipe->table_count++];
    *table = (ht_recipe_table){*name ? g_strchug(g_strdup(name)) : NULL,
                               g_strdup(section->name),
                               g_strdup(section->where),
                               (ht_table_rows)by,
                               g_new(int, count),
                               count};
    table->inputs[0] = self->above;
    for (int i = 0; key && i < count; i++) {
        if (!find_step(self, key, names[i], &table->inputs[i], error))
            return false;
        for (int k = table->by == HT_BY_LABEL; k < i; k++)
            if (table->inputs[k] == table->inputs[i])
                return ht_refuse(error, key->where, "the table measures %s twice", names[i]);
    }
    return true;
}

/* ---- The whole ---- */

/* Names come first, since a step may read one that stands below it. */
static bool list_steps(checker *self, GError **error)
{
    g_ptr_array_add(self->names, "source");
    for (guint i = 0; i < self->script->sections->len; i++) {
        const ht_section *section = self->script->sections->pdata[i];
        if (role_of(self, section) != HT_ROLE_STEP)
            continue;
        if (self->names->len > MAX_STEPS)
            return ht_refuse(error, section->where, "the pipeline is over the limit of %d steps",
                             MAX_STEPS);
        g_ptr_array_add(self->names, section->name);
    }
    ht_recipe *recipe = self->recipe;
    recipe->step_count = (int)self->names->len;
    recipe->steps = g_new0(ht_recipe_step, recipe->step_count);
    recipe->steps[0].name = g_strdup("source");
    recipe->steps[0].where = g_strdup(self->script->origin);
    recipe->tables = g_new0(ht_recipe_table, MAX_OUTPUTS);
    recipe->output_count = 1;
    recipe->outputs = g_new0(ht_recipe_output, MAX_OUTPUTS);
    recipe->outputs[0].where = g_strdup(self->script->origin);
    return true;
}

static bool check_sections(checker *self, GError **error)
{
    for (guint i = 0; i < self->script->sections->len; i++) {
        const ht_section *section = self->script->sections->pdata[i];
        ht_role role = role_of(self, section);
        if ((role == HT_ROLE_STEP && !check_step(self, section, error)) ||
            (role == HT_ROLE_SOURCE && !check_source(self, section, error)) ||
            (role == HT_ROLE_TABLE && !check_table(self, section, error)) ||
            (role == HT_ROLE_OUTPUT && !check_output(self, section, error)))
            return false;
    }
    if (self->main_output_floats)
        self->recipe->outputs[0].input = self->above;
    return true;
}

static bool check_join(const ht_recipe *recipe, GError **error)
{
    for (int i = 1; i < recipe->step_count && ht_recipe_joins(recipe); i++)
        if (recipe->steps[i].file && strcasestr(recipe->steps[i].file, "{stem"))
            return ht_refuse(error, recipe->steps[i].where,
                             "[source] joins all inputs into one image, which has no {stem}; give "
                             "this step a glob as its `file`, and a `join` of its own");
    for (int i = 0; i < recipe->output_count && !ht_recipe_joins(recipe); i++)
        if (recipe->outputs[i].options.split)
            return ht_refuse(
                error, recipe->outputs[i].where,
                "split = inputs divides a joined image, and [source] has no `join`; add "
                "that, or remove `split` to filter each file by itself");
    if (recipe->table_count && ht_recipe_splits(recipe))
        return ht_refuse(error, recipe->tables->where,
                         "a table measures the whole joined image, so it cannot go with split = "
                         "inputs; make the table in a run without `split`");
    return true;
}

ht_recipe *ht_script_check(ht_script *script, ht_registry *registry, const ht_log *log,
                           GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    ht_recipe *recipe = g_new0(ht_recipe, 1);
    recipe->folder = g_strdup(script->folder ? script->folder : ".");
    checker self = {.script = script,
                    .registry = registry,
                    .recipe = recipe,
                    .names = names,
                    .next_step = 1,
                    .file_count = 1,
                    .main_output_floats = true};
    if (!list_steps(&self, error) || !check_settings(&self, error) ||
        !check_sections(&self, error) || !ht_recipe_order(recipe, log, error) ||
        !check_join(recipe, error)) {
        ht_recipe_free(recipe);
        return NULL;
    }
    if (script->empty && !script->added)
        ht_say(log, HT_WARNING, "%s is empty, so no filter is applied", script->origin);
    ht_script_record(script, recipe);
    return recipe;
}
