/* The `build` function that all .cl filters share. It turns each pass that the header declares into
 * an ht_pass: radius formulas become the halo, numbers become constants and lists become tables. */
#include <math.h>

#include "base/checks.h"
#include "base/region.h"
#include "registry/cl_filter.h"
#include "text/formula.h"
#include "text/words.h"

enum { LARGEST_RADIUS = 4096 };

/* A pass while it is being put together. */
typedef struct assembly {
    const ht_param *params;
    ht_step *step; /* NULL while a header is checked */
    ht_pass pass;
    int defines, constants, tables; /* how many it wants, which may be more than fit */
    const char *last_used;          /* the parameter that a radius read last */
    ht_axis axis;                   /* of the radius that is being worked out */
    GStringChunk *names;
} assembly;

static void add_macro(assembly *self, const char *name, const char *suffix, double value)
{
    g_autofree char *joined = g_strconcat(name, suffix, NULL);
    g_autofree char *upper = g_ascii_strup(joined, -1);
    const char *macro = g_string_chunk_insert_const(self->names, upper);
    int at = 0;
    while (at < MIN(self->defines, HT_MAX_NAMED) && self->pass.defines[at].name != macro)
        at++;
    if (at < HT_MAX_NAMED)
        self->pass.defines[at] = (ht_named){macro, value};
    self->defines = MAX(self->defines, at + 1);
}

static bool look_up(void *user, const char *name, double *value, GError **error)
{
    assembly *self = user;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const ht_param *param = self->params; param->name; param++) {
        bool is_list = param->kind == HT_LIST;
        g_ptr_array_add(names, (char *)param->name);
        if (!g_str_equal(param->name, name))
            continue;
        if (!self->step)
            return true;
        /* In a formula, a matrix stands for its radius: 2 for one of 5 by 5. */
        const ht_arg *arg = self->step->arg(self->step, name);
        *value = is_list ? floor((double)MAX(arg->columns, arg->rows) / 2) : arg->number;
        self->last_used = param->name;
        if (param->kind == HT_INTEGER)
            add_macro(self, name, "", *value);
        if (param->kind == HT_INTEGER && param->quantity == HT_LENGTH)
            add_macro(self, name, "_y", arg->number_y);
        if (param->quantity == HT_LENGTH && self->axis == HT_Y)
            *value = arg->number_y;
        return true;
    }
    g_autofree char *hint = ht_names_hint(name, names);
    return ht_fail(error, HT_REFUSED, "unknown parameter '%s'; %s", name, hint);
}

bool ht_cl_radius_check(const ht_param *params, const char *formula, GError **error)
{
    double unused = 0;
    return ht_formula_evaluate(formula, look_up, &(assembly){.params = params}, &unused, error);
}

static bool set_halo(assembly *self, const ht_cl_pass *declared)
{
    static const char *const suffixes[HT_CL_AXES] = {"_x", "_y", "_z", "_t"};
    int *halo[HT_CL_AXES] = {&self->pass.halo.x, &self->pass.halo.y, &self->pass.halo.z,
                             &self->pass.halo_t};
    for (int axis = 0; axis < HT_CL_AXES; axis++) {
        double radius = 0;
        self->axis = axis;
        if (declared->radius[axis])
            ht_formula_evaluate(declared->radius[axis], look_up, self, &radius, NULL);
        if (!(radius >= 0 && radius <= LARGEST_RADIUS)) {
            self->step->refuse(self->step, self->last_used,
                               "the radius, %s, is outside the limit of 0 to %d",
                               declared->radius[axis], LARGEST_RADIUS);
            return false;
        }
        *halo[axis] = (int)ceil(radius);
    }
    for (int axis = 0; axis < HT_CL_AXES; axis++)
        if (axis != HT_T || declared->radius[axis])
            add_macro(self, "radius", suffixes[axis], *halo[axis]);
    return true;
}

static void add_constant(assembly *self, const char *name, const char *suffix, double value)
{
    g_autofree char *joined = g_strconcat(name, suffix, NULL);
    if (self->constants++ < HT_MAX_NAMED)
        self->pass.constants[self->constants - 1] =
            (ht_named){g_string_chunk_insert_const(self->names, joined), value};
}

static bool add_parameters(assembly *self, unsigned spacings)
{
    static const char *const spacing_names[] = HT_CL_SPACINGS;
    for (int axis = HT_X; axis <= HT_T; axis++)
        if (spacings >> axis & 1)
            add_constant(self, spacing_names[axis], "",
                         self->step->spacing(self->step, axis, NULL));
    for (const ht_param *param = self->params; param->name; param++) {
        const ht_arg *arg = self->step->arg(self->step, param->name);
        if (param->kind != HT_LIST) {
            add_constant(self, param->name, "", arg->number);
            if (param->quantity == HT_LENGTH)
                add_constant(self, param->name, "_y", arg->number_y);
            continue;
        }
        if (self->tables++ < HT_MAX_TABLES)
            self->pass.tables[self->tables - 1] =
                (ht_table){param->name, HT_FLOAT64, arg->count, arg->numbers};
        add_macro(self, param->name, "_columns", (double)arg->columns);
        add_macro(self, param->name, "_rows", (double)arg->rows);
    }
    if (MAX(self->constants, self->defines) <= HT_MAX_NAMED && self->tables <= HT_MAX_TABLES)
        return true;
    self->step->refuse(self->step, NULL,
                       "the filter is over the limit of %d numbers, %d sizes or %d lists",
                       HT_MAX_NAMED, HT_MAX_NAMED, HT_MAX_TABLES);
    return false;
}

static unsigned traits_of(const ht_cl_filter *filter, ht_step *step, GStringChunk *names)
{
    bool has_direction = !filter->ignores_position;
    for (int i = 0; i < filter->pass_count && !has_direction; i++) {
        assembly trial = {.params = filter->entry.filter.params, .step = step, .names = names};
        has_direction =
            !set_halo(&trial, &filter->passes[i]) || trial.pass.halo.x || trial.pass.halo.y;
    }
    return filter->traits | (has_direction ? 0 : HT_ANY_ORIENTATION);
}

static void describe_result(const ht_cl_pass *declared, ht_image *result)
{
    if (declared->classes != HT_CL_UNSAID)
        result->classes = result->categorical = declared->classes;
    if (declared->categorical != HT_CL_UNSAID)
        result->categorical = declared->categorical;
}

const ht_image *ht_cl_filter_build(const ht_entry *entry, ht_step *step)
{
    const ht_cl_filter *filter = (const ht_cl_filter *)entry;
    g_autoptr(GStringChunk) names = g_string_chunk_new(256);
    step->declare(step, traits_of(filter, step, names));
    const ht_image *images[HT_MAX_INPUTS + HT_CL_MAX_PASSES] = {0};
    for (int i = 0; i < step->input_count; i++)
        images[i] = step->inputs[i];

    ht_image *result = NULL;
    for (int i = 0; i < filter->pass_count; i++) {
        const ht_cl_pass *declared = &filter->passes[i];
        assembly self = {.params = entry->filter.params,
                         .step = step,
                         .names = names,
                         .pass = {.name = declared->name,
                                  .policy = declared->policy,
                                  .flags = declared->flags | HT_CHECKED,
                                  .bands = declared->bands,
                                  .type = declared->type,
                                  .inputs = {result}}};
        for (int k = 0; k < declared->input_count; k++)
            self.pass.inputs[k] = images[declared->inputs[k]];
        if (!set_halo(&self, declared) || !add_parameters(&self, filter->spacings))
            return NULL;
        images[HT_MAX_INPUTS + i] = result = step->pass(step, &self.pass);
        if (!result)
            return NULL;
        describe_result(declared, result);
    }
    return result;
}
