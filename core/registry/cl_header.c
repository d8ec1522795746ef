/* Reads a .cl filter. The INI text in its `//!` comments is its header, with the sections [filter],
 * [param NAME], [pass NAME] and [define NAME]. */
#include <math.h>
#include <string.h>

#include "registry/cl_filter.h"
#include "registry/entry.h"
#include "text/code.h"
#include "text/units.h"
#include "text/value.h"
#include "text/words.h"

enum { MAX_SECTIONS = 256 };

typedef struct header {
    ht_module *module;
    ht_cl_filter *filter;
    const ht_section *main;
    GPtrArray *images; /* the names of the inputs, then of the passes so far */
    ht_param *params;
    int param_count;
    GArray *defines;
} header;

/* The keys of a [pass], which [filter] may also set for all passes. From FIRST_FLAG on, they are in
 * the order of `pass_flags`. */
enum { POLICY, BANDS, TYPE, CATEGORICAL, CLASSES, FIRST_FLAG };
static const ht_param pass_keys[] = {
    {.name = "policy", .kind = HT_CHOICE, .choices = "centre, average, difference, skip, own"},
    {.name = "bands", .kind = HT_INTEGER, .min = 1, .max = 4096},
    {.name = "type",
     .kind = HT_CHOICE,
     .choices = "auto, uint8, int8, uint16, int16, uint32, int32, uint64, int64, float16, float32, "
                "float64"},
    {.name = "categorical", .kind = HT_FLAG},
    {.name = "classes", .kind = HT_FLAG},
    {.name = "lanes", .kind = HT_FLAG},
    {.name = "selects", .kind = HT_FLAG},
    {.name = "all_bands", .kind = HT_FLAG},
    {.name = "partial", .kind = HT_FLAG},
    {.name = "keep_alpha", .kind = HT_FLAG},
    {.name = "new_meaning", .kind = HT_FLAG},
    {.name = "makes_invalid", .kind = HT_FLAG},
    {.name = "widens", .kind = HT_FLAG},
    {.name = "new_units", .kind = HT_FLAG},
    {0},
};
static const unsigned pass_flags[] = {HT_LANES,         HT_SELECTS,    HT_ALL_BANDS,
                                      HT_PARTIAL,       HT_KEEP_ALPHA, HT_NEW_MEANING,
                                      HT_MAKES_INVALID, HT_WIDENS,     HT_NEW_UNITS};
#define RADIUS_KEYS "radius, radius_x, radius_y, radius_z, radius_t"

static const char *keep(const header *self, const char *text)
{
    return text ? ht_module_keep(self->module, g_strdup(text)) : NULL;
}

static const char *keep_value(const header *self, const ht_section *section, const char *name)
{
    const ht_key *key = ht_section_find(section, name);
    return keep(self, key ? key->value : NULL);
}

/* NAME, if the section is [KIND NAME]. */
static const char *name_after(const ht_section *section, const char *kind)
{
    size_t length = strlen(kind);
    bool matches = g_str_has_prefix(section->name, kind) && section->name[length] == ' ';
    return matches ? section->name + length + 1 : NULL;
}

/* ---- Parameters and defines ---- */

static bool read_param(header *self, const ht_section *section, const char *name, GError **error)
{
    static const char *const dialect[] = {"x",    "y",     "z",      "t",       "xs",
                                          "band", "width", "height", "depth",   "in",
                                          "real", "whole", "scalar", "scratch", NULL};
    static const ht_param keys[] = {
        {.name = "kind", .kind = HT_CHOICE, .choices = "number, integer, flag, choice, list"},
        {.name = "min"},
        {.name = "max"},
        {.name = "unit", .kind = HT_CHOICE, .choices = HT_QUANTITY_NAMES},
        {0},
    };
    if (g_strv_contains(dialect, name) || g_str_has_prefix(name, "ht_"))
        return ht_refuse(error, section->where, "'%s' has a meaning in kernels; use another name",
                         name);
    double kind = ht_section_find(section, "choices") ? HT_CHOICE : HT_NUMBER;
    double min = -INFINITY, max = INFINITY, quantity = HT_NO_QUANTITY;
    if (!ht_section_check_keys(section, keys, "default, choices, help", error) ||
        !ht_section_number(section, &keys[0], &kind, error) ||
        !ht_section_number(section, &keys[1], &min, error) ||
        !ht_section_number(section, &keys[2], &max, error) ||
        !ht_section_number(section, &keys[3], &quantity, error))
        return false;
    self->params[self->param_count++] = (ht_param){.name = keep(self, name),
                                                   .kind = (ht_param_kind)kind,
                                                   .preset = keep_value(self, section, "default"),
                                                   .min = min,
                                                   .max = max,
                                                   .choices = keep_value(self, section, "choices"),
                                                   .help = keep_value(self, section, "help"),
                                                   .quantity = (ht_quantity)quantity};
    return ht_param_check(self->params, self->param_count - 1, error) ||
           ht_fail_within(error, "%s: parameter '%s'", section->where, name);
}

/* The last define that matches a device holds, so they are added from the general to the
 * specific. */
static bool read_define(const header *self, const ht_section *section, GError **error)
{
    static const char devices[] = "default, gpu, cpu, " HT_VENDORS;
    enum { FIRST_KIND = 1, FIRST_VENDOR = 3 };
    if (!ht_section_check_keys(section, NULL, devices, error))
        return false;
    g_autofree char *macro = g_strchug(g_strdup(section->title + strcspn(section->title, " \t")));
    g_auto(GStrv) names = ht_names_split(devices);
    for (int i = 0; names[i]; i++) {
        ht_define define = {.vendor = i >= FIRST_VENDOR ? keep(self, names[i]) : NULL,
                            .kind =
                                i >= FIRST_KIND && i < FIRST_VENDOR ? keep(self, names[i]) : NULL,
                            .name = keep(self, macro),
                            .value = keep_value(self, section, names[i])};
        if (define.value)
            g_array_append_val(self->defines, define);
    }
    return true;
}

/* ---- Passes ---- */

static bool read_radii(const header *self, const ht_section *section, ht_cl_pass *pass,
                       GError **error)
{
    g_auto(GStrv) names = ht_names_split(RADIUS_KEYS);
    for (int i = 0; names[i]; i++) {
        const ht_key *key = ht_section_find(section, names[i]);
        if (!key)
            continue;
        if (!ht_cl_radius_check(self->params, key->value, error))
            return ht_fail_within(error, "%s: %s", key->where, key->name);
        if (i == 0)
            pass->radius[0] = pass->radius[1] = keep(self, key->value);
        else
            pass->radius[i - 1] = keep(self, key->value);
    }
    return true;
}

/* Changes only what the section mentions. */
static bool read_pass_keys(const header *self, const ht_section *section, ht_cl_pass *pass,
                           GError **error)
{
    double numbers[G_N_ELEMENTS(pass_keys)] = {[POLICY] = pass->policy,
                                               [BANDS] = pass->bands,
                                               [TYPE] = pass->type,
                                               [CATEGORICAL] = pass->categorical,
                                               [CLASSES] = pass->classes};
    for (size_t i = 0; i < G_N_ELEMENTS(pass_flags); i++)
        numbers[FIRST_FLAG + i] = pass->flags & pass_flags[i];
    for (int i = 0; pass_keys[i].name; i++)
        if (!ht_section_number(section, &pass_keys[i], &numbers[i], error))
            return false;
    pass->policy = (ht_policy)numbers[POLICY];
    pass->bands = (int)numbers[BANDS];
    pass->type = (ht_type)numbers[TYPE];
    pass->categorical = (int)numbers[CATEGORICAL];
    pass->classes = (int)numbers[CLASSES];
    pass->flags = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(pass_flags); i++)
        pass->flags |= numbers[FIRST_FLAG + i] != 0 ? pass_flags[i] : 0;
    return read_radii(self, section, pass, error);
}

static bool read_pass_inputs(const header *self, const ht_key *key, ht_cl_pass *pass,
                             GError **error)
{
    int roles = self->filter->entry.filter.min_inputs;
    g_auto(GStrv) names = ht_names_split(key->value);
    if (g_strv_length(names) > HT_MAX_INPUTS)
        return ht_refuse(error, key->where, "it is over the limit of %d inputs", HT_MAX_INPUTS);
    for (char **name = names; *name; name++) {
        g_autofree char *folded = ht_name_fold(*name);
        guint found = 0;
        if (!g_ptr_array_find_with_equal_func(self->images, folded, g_str_equal, &found)) {
            g_autofree char *hint = ht_names_hint(folded, self->images);
            return ht_refuse(error, key->where, "'%s' is no input and no earlier pass; %s", *name,
                             hint);
        }
        pass->inputs[pass->input_count++] =
            (int)found < roles ? (int)found : HT_MAX_INPUTS + (int)found - roles;
    }
    return true;
}

static bool read_pass(const header *self, const ht_section *section, const char *name,
                      const ht_cl_pass *common, GError **error)
{
    if (name[ht_identifier_length(name)] ||
        g_ptr_array_find_with_equal_func(self->images, name, g_str_equal, NULL))
        return ht_refuse(
            error, section->where,
            "a pass needs a name of letters, digits and underscores that no input has");
    if (self->filter->pass_count == HT_CL_MAX_PASSES)
        return ht_refuse(error, section->where, "it is over the limit of %d passes",
                         HT_CL_MAX_PASSES);
    ht_cl_pass *pass = &self->filter->passes[self->filter->pass_count++];
    *pass = *common;
    pass->name = keep(self, name);
    const ht_key *input = ht_section_find(section, "input");
    if (!ht_section_check_keys(section, pass_keys, RADIUS_KEYS ", input", error) ||
        !read_pass_keys(self, section, pass, error) ||
        (input && !read_pass_inputs(self, input, pass, error)))
        return false;
    g_ptr_array_add(self->images, g_strdup(name));
    return true;
}

static bool read_passes(const header *self, const GPtrArray *sections, GError **error)
{
    ht_cl_pass common = {.categorical = HT_CL_UNSAID, .classes = HT_CL_UNSAID};
    if (!read_pass_keys(self, self->main, &common, error))
        return false;
    for (guint i = 0; i < sections->len; i++) {
        const char *name = name_after(sections->pdata[i], "pass");
        if (name && !read_pass(self, sections->pdata[i], name, &common, error))
            return false;
    }
    if (self->filter->pass_count == 0)
        self->filter->passes[self->filter->pass_count++] = common;
    return true;
}

/* ---- The file ---- */

static bool read_traits(const header *self, const char *source, GError **error)
{
    static const char *const positions[] = {"x",      "xs",         "y",          "width",
                                            "height", "ht_pixel_x", "ht_pixel_y", NULL};
    static const struct {
        const char *key;
        unsigned trait;
    } traits[] = {{"any_orientation", HT_ANY_ORIENTATION},
                  {"any_scale", HT_ANY_SCALE},
                  {"mixes_values", HT_MIXES_VALUES}};
    for (size_t i = 0; i < G_N_ELEMENTS(traits); i++) {
        double holds = 0;
        const ht_param key = {.name = traits[i].key, .kind = HT_FLAG};
        if (!ht_section_number(self->main, &key, &holds, error))
            return false;
        self->filter->traits |= holds != 0 ? traits[i].trait : 0;
    }
    static const char *const spacings[] = HT_CL_SPACINGS;
    for (int axis = 0; axis < HT_CL_AXES; axis++)
        self->filter->spacings |=
            (unsigned)ht_source_mentions(source, (const char *[]){spacings[axis], NULL}) << axis;
    self->filter->ignores_position =
        !ht_section_find(self->main, "any_orientation") && !ht_source_mentions(source, positions);
    return true;
}

static bool read_main(const header *self, const char *file, GError **error)
{
    static const ht_param scratch_key = {.name = "scratch", .kind = HT_INTEGER, .max = 1 << 30};
    double scratch = 0;
    if (!ht_section_check_keys(
            self->main, pass_keys,
            RADIUS_KEYS
            ", name, summary, help, inputs, scratch, any_orientation, any_scale, mixes_values",
            error) ||
        !ht_section_number(self->main, &scratch_key, &scratch, error))
        return false;
    g_autofree char *stem = g_strndup(file, strlen(file) - strlen(".cl"));
    const char *name = keep_value(self, self->main, "name");
    const char *inputs = keep_value(self, self->main, "inputs");
    g_auto(GStrv) roles = ht_names_split(inputs ? inputs : "image");
    for (char **role = roles; *role; role++)
        g_ptr_array_add(self->images, ht_name_fold(*role));
    self->filter->entry.filter =
        (ht_filter){.name = ht_module_keep(self->module, g_ascii_strdown(name ? name : stem, -1)),
                    .summary = keep_value(self, self->main, "summary"),
                    .help = keep_value(self, self->main, "help"),
                    .inputs = inputs,
                    .min_inputs = (int)self->images->len,
                    .params = self->params,
                    .scratch = (int64_t)scratch};
    return true;
}

static bool read_declarations(header *self, const GPtrArray *sections, GError **error)
{
    for (guint i = 0; i < sections->len; i++) {
        const ht_section *section = sections->pdata[i];
        const char *param = name_after(section, "param");
        if (param) {
            if (!read_param(self, section, param, error))
                return false;
        } else if (name_after(section, "define")) {
            if (!read_define(self, section, error))
                return false;
        } else if (section != self->main && !name_after(section, "pass")) {
            return ht_refuse(error, section->where,
                             "unknown section [%s]; use [filter], [param NAME], [pass NAME] or "
                             "[define NAME]",
                             section->title);
        }
    }
    return true;
}

/* Splits a file into its INI text and its kernel source, both with the file's own line numbers. A
 * [pass] line also stays in the source, in a normalised spelling, to mark where its body starts. */
static void split_text(const char *text, GString *ini, GString *source)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autofree char *clean = ht_text_clean(valid);
    for (char *rest = clean, *line; (line = strsep(&rest, "\n"));) {
        const char *start = line + strspn(line, " \t");
        if (g_str_has_prefix(start, "//!")) {
            start += strlen("//!");
            g_string_append(ini, start);
            start += strspn(start, " \t");
            g_autofree char *title = g_strndup(start, strcspn(start, "]"));
            g_autofree char *name = *title == '[' ? ht_name_fold(title + 1) : NULL;
            if (name && g_str_has_prefix(name, "pass "))
                g_string_append_printf(source, "//! [%s]", name);
        } else {
            g_string_append(source, line);
        }
        g_string_append_c(ini, '\n');
        g_string_append_c(source, '\n');
    }
}

bool ht_module_load_cl(ht_module *module, const char *text, GError **error)
{
    module->contents = g_bytes_new(text, strlen(text));
    g_autofree char *file = g_path_get_basename(module->path);
    g_autofree char *escaped = g_strescape(module->path, NULL);
    g_autoptr(GString) ini = g_string_new(NULL);
    g_autoptr(GString) source = g_string_new(NULL);
    g_string_printf(source, "#line 1 \"%s\"\n", escaped);
    split_text(text, ini, source);
    g_autoptr(GPtrArray) sections = ht_ini_parse(ini->str, file, error);
    if (!sections)
        return false;
    if (sections->len > MAX_SECTIONS)
        return ht_fail(error, HT_REFUSED, "it is over the limit of %d sections", MAX_SECTIONS);

    ht_cl_filter *filter = ht_module_keep(module, g_new0(ht_cl_filter, 1));
    filter->entry = (ht_entry){.pass_size = sizeof(ht_pass),
                               .reduce_size = sizeof(ht_reduce),
                               .build = ht_cl_filter_build};
    filter->passes = ht_module_keep(module, g_new0(ht_cl_pass, sections->len + 1));
    g_autoptr(GPtrArray) images = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) defines = g_array_sized_new(TRUE, TRUE, sizeof(ht_define), 1);
    header self = {.module = module,
                   .filter = filter,
                   .main = ht_ini_find(sections, "filter"),
                   .images = images,
                   .params = ht_module_keep(module, g_new0(ht_param, sections->len + 1)),
                   .defines = defines};
    if (!self.main)
        return ht_fail(error, HT_REFUSED, "it has no header; start it with '//! [filter]'");
    if (!read_main(&self, file, error) || !read_traits(&self, source->str, error) ||
        !read_declarations(&self, sections, error) || !read_passes(&self, sections, error))
        return false;
    filter->entry.filter.source = keep(&self, source->str);
    filter->entry.filter.defines = ht_module_keep(module, g_array_steal(defines, NULL));
    return ht_module_add(module, &filter->entry, error);
}
