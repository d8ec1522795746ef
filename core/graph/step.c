/* Implements the functions of ht_step. They check what a filter hands over, fill in its defaults,
 * and say at which line of the pipeline a refusal arose. */
#include "graph/step.h"

#include <inttypes.h>
#include <string.h>

#include "base/image.h"
#include "graph/check.h"
#include "graph/chosen.h"
#include "graph/host.h"
#include "graph/shown.h"
#include "graph/spacing.h"
#include "graph/wrap.h"
#include "text/words.h"

typedef struct building {
    ht_step public; /* first, since that is what the filter hands back */
    const ht_builder *builder;
    ht_graph *graph;
    const ht_recipe_step *step;
    const ht_entry *entry;
    const ht_node *const *stored; /* its inputs, as the steps before it left them */
    const ht_image **shown;       /* the same, as the filter sees them */
    ht_arg *args;
    GPtrArray *memory;
    int64_t allocated;
    GError *error;
} building;

static int find_param(const building *self, const char *name)
{
    for (int i = 0; name && i < self->entry->param_count; i++)
        if (!g_ascii_strcasecmp(self->entry->filter.params[i].name, name))
            return i;
    return -1;
}

/* Says where the step's error arose, and returns NULL. */
static void *locate(building *self, const char *param)
{
    int index = find_param(self, param);
    const char *where = index >= 0 ? self->step->args[index].where : NULL;
    ht_fail_within(&self->error, "%s: step %s", where ? where : self->step->where,
                   self->step->name);
    return NULL;
}

G_GNUC_PRINTF(3, 4)
static ht_image *refuse(ht_step *step, const char *param, const char *format, ...)
{
    building *self = (building *)step;
    if (self->error)
        return NULL;
    va_list arguments;
    va_start(arguments, format);
    self->error = g_error_new_valist(ht_error_domain(), HT_REFUSED, format, arguments);
    va_end(arguments);
    return locate(self, param);
}

G_GNUC_PRINTF(2, 3)
static void warn(ht_step *step, const char *format, ...)
{
    building *self = (building *)step;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    ht_say(self->builder->log, HT_WARNING, "%s: step %s: %s", self->step->where, self->step->name,
           text);
}

static const ht_arg *arg(ht_step *step, const char *name)
{
    static const ht_arg none = {.text = ""};
    building *self = (building *)step;
    int index = find_param(self, name);
    if (index >= 0)
        return &self->args[index];
    refuse(step, NULL, "its filter is faulty: it reads `%s`, which it does not declare", name);
    return &none;
}

static void *allocate(ht_step *step, int64_t count, size_t size)
{
    building *self = (building *)step;
    int64_t bytes;
    void *memory = NULL;
    if (count >= 0 && !__builtin_mul_overflow(count, size, &bytes) &&
        bytes <= self->builder->memory - self->allocated)
        memory = g_try_malloc0(MAX(bytes, 1));
    if (!memory)
        return refuse(step, NULL, "its tables need %.0fM or more; raise the `memory` option",
                      ((double)count * (double)size + (double)self->allocated) / 0x1p20 + 1);
    self->allocated += bytes;
    g_ptr_array_add(self->memory, memory);
    return memory;
}

/* A negative scale turns a maximum into a minimum, and a constant border is a physical 0. */
static bool is_same_when_packed(const building *self, const ht_image *image)
{
    for (const ht_units *units = image->units; units < image->units + image->bands; units++)
        if (units->scale < 0 || (units->offset != 0 && self->public.border == HT_BORDER_CONSTANT))
            return false;
    return true;
}

/* ---- Lengths and chosen values ---- */

static bool has_unit(const building *self, int index)
{
    return self->step->args[index].value.dimensions &&
           self->entry->filter.params[index].quantity != HT_METRES;
}

/* Columns and rows change places when an input is turned, so this follows each new showing. */
static void convert_units(building *self)
{
    for (int i = 0; i < self->entry->param_count && !self->error; i++) {
        const ht_param *param = &self->entry->filter.params[i];
        if (!has_unit(self, i))
            continue;
        self->args[i] = self->step->args[i].value;
        if (ht_spacing_convert(ht_node_of(self->shown[0]), self->public.input_names[0], param,
                               &self->args[i], &self->error))
            continue;
        g_autofree char *shown = ht_text_excerpt(self->args[i].text);
        ht_fail_within(&self->error, "%s = %s", param->name, shown);
        locate(self, param->name);
    }
}

static double spacing(ht_step *step, int axis, const char *param)
{
    building *self = (building *)step;
    if (self->error || axis < HT_X || axis > HT_T) {
        refuse(step, NULL, "its filter is faulty: it asks for the spacing of no axis");
        return 0;
    }
    int index = find_param(self, param);
    double size = ht_spacing(ht_node_of(self->shown[0]), step->input_names[0], axis,
                             index >= 0 ? self->args[index].unit : 0, &self->error);
    if (!size)
        locate(self, param);
    return size;
}

static void chose(ht_step *step, const char *name, const double *values, int64_t count)
{
    building *self = (building *)step;
    if (name && values && count > 0)
        ht_chosen_add(self->builder->chosen, self->step->name, name, values, count);
}

static void record_conversions(building *self)
{
    for (int i = 0; i < self->entry->param_count; i++) {
        const ht_param *param = &self->entry->filter.params[i];
        const ht_arg *value = &self->args[i];
        if (!has_unit(self, i))
            continue;
        bool differs = param->quantity == HT_LENGTH && value->number_y != value->number;
        chose(&self->public, param->name, (double[]){value->number, value->number_y}, 1 + differs);
        if (!value->number && !differs && self->step->args[i].value.number)
            warn(&self->public, "%s = %s is under half a %s, so it counts as 0", param->name,
                 value->text, param->quantity == HT_DURATION ? "frame" : "pixel");
    }
}

static ht_fourier *fourier(ht_step *step)
{
    building *self = (building *)step;
    if (self->error)
        return NULL;
    ht_fourier *transform = self->builder->fourier(&self->error);
    if (!transform)
        locate(self, NULL);
    return transform;
}

/* ---- Passes and statistics ---- */

static void show_inputs(building *self, unsigned traits)
{
    for (int i = 0; i < self->public.input_count; i++) {
        const ht_node *node = self->stored[i];
        if (!(traits & HT_ANY_ORIENTATION))
            node = ht_graph_upright(self->graph, node);
        if (!(traits & HT_ANY_SCALE) || !is_same_when_packed(self, &node->image))
            node = ht_graph_unpack(self->graph, node);
        self->shown[i] = &node->image;
    }
    convert_units(self);
}

static bool cannot_be_mixed(const ht_image *image)
{
    return image->classes || image->angles;
}

static void *refuse_classes(building *self)
{
    if (self->shown[0]->angles)
        return refuse(&self->public, NULL,
                      "%s holds directions, and the mean of 1 and 359 degrees is not 180; smooth "
                      "the heights first, or put `cast type=float32` first to take them as numbers",
                      self->public.input_names[0]);
    return refuse(&self->public, NULL,
                  "%s is a map of classes, and to mix them would make classes that do not exist; "
                  "use `majority`, or %s",
                  self->public.input_names[0],
                  self->shown[0]->colour == HT_PALETTE
                      ? "set palette = rgb in [source] to filter the colours"
                      : "put `cast type=float32` first to take them as numbers");
}

static void declare(ht_step *step, unsigned traits)
{
    building *self = (building *)step;
    show_inputs(self, traits);
    if (traits & HT_MIXES_VALUES && cannot_be_mixed(self->shown[0]))
        refuse_classes(self);
}

static ht_node *scale_by_alpha(building *self, const char *name, const ht_image *image)
{
    return ht_graph_add_core(self->graph, self->step->name,
                             (ht_pass){.name = name,
                                       .policy = HT_OWN,
                                       .inputs = {image},
                                       .defines = {{"ALPHA", image->alpha}},
                                       .constants = {{"unit", 1 / image->white}}});
}

/* Whether the pass is an average with no negative weight. A filter that was written before
 * HT_WIDENS, or as a .cl file, may have negative weights and not say so. */
static bool is_plain_average(const building *self, const ht_pass *pass)
{
    return pass->policy == HT_AVERAGE && self->entry->abi >= 2 &&
           !(pass->flags & (HT_WIDENS | HT_OVERSHOOTS | HT_NEW_UNITS));
}

static ht_node *add_own(building *self, const ht_pass *pass, const ht_body *body)
{
    ht_node *node = ht_graph_add_pass(self->graph, self->step->name, pass, body);
    node->vendor_defines = self->entry->filter.defines;
    /* Values that need float64 must not be rounded by the next step. */
    node->precise |= pass->holds == HT_FLOAT64 && self->graph->precision != HT_PRECISION_SINGLE;
    node->wraps = ht_pass_wraps(pass, self->step->border);
    node->within_input |= is_plain_average(self, pass) && ht_node_reads_within_input(node);
    return node;
}

static ht_node *add_keeping_alpha(building *self, ht_pass pass, const ht_body *body)
{
    const ht_image *input = pass.inputs[0];
    if (input->premultiplied)
        pass.inputs[0] = &scale_by_alpha(self, "unpremultiply", input)->image;
    ht_node *node = add_own(self, &pass, body);
    if (node->image.bands != input->bands)
        return node;
    double gain = node->image.white / input->white;
    node = ht_graph_add_core(self->graph, self->step->name,
                             (ht_pass){.name = "keep_alpha",
                                       .policy = HT_OWN,
                                       .inputs = {&node->image, input},
                                       .defines = {{"ALPHA", input->alpha}},
                                       .constants = {{"gain", gain}}});
    return input->premultiplied ? scale_by_alpha(self, "premultiply", &node->image) : node;
}

static void fill_defaults(const building *self, ht_pass *pass)
{
    if (!pass->inputs[0])
        for (int i = 0; i < self->public.input_count; i++)
            pass->inputs[i] = self->public.inputs[i];
    if (!pass->source)
        pass->source = self->entry->filter.source;
    if (!pass->scratch)
        pass->scratch = self->entry->filter.scratch;
    if (!pass->border)
        pass->border = self->public.border;
    if (pass->kind == HT_FOLD_Z || pass->kind == HT_FOLD_T) {
        pass->states = MAX(pass->states, 1);
        pass->policy = HT_OWN;
    }
    /* A work-group has no one centre, and a resampled pixel has none to restore. */
    if (pass->kind == HT_RAW && pass->policy == HT_CENTRE)
        pass->policy = HT_SKIP;
    if (pass->kind == HT_RESAMPLE && (pass->policy == HT_CENTRE || pass->policy == HT_SKIP))
        pass->policy = HT_OWN;
}

static ht_image *add_pass(ht_step *step, const ht_pass *given)
{
    building *self = (building *)step;
    if (self->error)
        return NULL;
    ht_pass pass = {0};
    memcpy(&pass, given, MIN(sizeof pass, self->entry->pass_size));
    fill_defaults(self, &pass);
    if (!ht_check_pass(&pass, &self->error))
        return locate(self, NULL);
    ht_body body;
    if (!pass.source ||
        !ht_body_find(&body, pass.source, pass.name, self->entry->filter.name, self->graph->memory))
        return refuse(step, NULL, "its filter is faulty: there is no source for its pass %s",
                      pass.name ? pass.name : "");
    if ((pass.policy == HT_AVERAGE || pass.policy == HT_DIFFERENCE) &&
        cannot_be_mixed(pass.inputs[0]))
        return refuse_classes(self);
    if (!body.scratch)
        pass.scratch = 0;
    bool keeps_alpha = pass.flags & HT_KEEP_ALPHA && pass.inputs[0]->alpha >= 0;
    return &(keeps_alpha ? add_keeping_alpha(self, pass, &body) : add_own(self, &pass, &body))
                ->image;
}

/* What lies under a fully transparent pixel is no part of the picture. */
static const ht_image *visible_part(building *self, const ht_image *image)
{
    if (image->alpha < 0)
        return image;
    return &ht_graph_add_core(self->graph, ht_node_of(image)->step,
                              (ht_pass){.name = "visible",
                                        .policy = HT_OWN,
                                        .flags = HT_SELECTS | HT_MAKES_INVALID,
                                        .inputs = {image},
                                        .defines = {{"ALPHA", image->alpha}}})
                ->image;
}

static const ht_statistics *gather(ht_step *step, const ht_reduce *given)
{
    building *self = (building *)step;
    if (self->error)
        return NULL;
    ht_reduce reduce = {0};
    memcpy(&reduce, given, MIN(sizeof reduce, self->entry->reduce_size));
    if (!reduce.input)
        reduce.input = step->inputs[0];
    if (!ht_check_result(reduce.input, &self->error))
        return locate(self, NULL);
    reduce.input = visible_part(self, reduce.input);
    const ht_builder *builder = self->builder;
    int index = (int)(self->step - builder->recipe->steps);
    const ht_statistics *statistics =
        builder->gather(builder->user, self->graph, index, &reduce, &self->error);
    if (!statistics && self->error->code == HT_REFUSED)
        locate(self, NULL);
    return statistics;
}

/* ---- Whole-image filters ---- */

static const ht_grid *make_grid(ht_step *step, const ht_grid_request *given)
{
    building *self = (building *)step;
    if (self->error)
        return NULL;
    ht_grid_request request = {0};
    memcpy(&request, given, MIN(sizeof request, self->entry->grid_request_size));
    request.image = request.image ? request.image : step->inputs[0];
    const ht_builder *builder = self->builder;
    const ht_grid *grid = builder->host->grid(builder->user, self->step, &request, &self->error);
    return grid ? grid : locate(self, NULL);
}

static void *keep(ht_step *step, int64_t count, size_t size)
{
    building *self = (building *)step;
    if (self->error || count < 0)
        return refuse(step, NULL, "its filter is faulty: it asks for less than no memory");
    return self->builder->host->keep(self->builder->user, ht_product(count, (int64_t)size),
                                     &self->error);
}

static bool take_host_pass(building *self, const ht_host_pass *given, bool painting,
                           ht_host_pass *pass)
{
    *pass = (ht_host_pass){0};
    memcpy(pass, given, MIN(sizeof *pass, self->entry->host_pass_size));
    return !self->error && (ht_check_host_pass(pass, painting, &self->error) || locate(self, NULL));
}

static const ht_notes *survey(ht_step *step, const ht_host_pass *given)
{
    building *self = (building *)step;
    const ht_builder *builder = self->builder;
    ht_host_pass pass;
    return take_host_pass(self, given, false, &pass)
               ? builder->host->survey(builder->user, self->graph, self->step, &pass, &self->error)
               : NULL;
}

static ht_image *paint(ht_step *step, const ht_host_pass *given)
{
    building *self = (building *)step;
    const ht_builder *builder = self->builder;
    ht_host_pass pass;
    ht_node *node =
        take_host_pass(self, given, true, &pass)
            ? builder->host->paint(builder->user, self->graph, self->step, &pass, &self->error)
            : NULL;
    return node ? &node->image : NULL;
}

/* ---- Tables ---- */

/* The core adds the columns `file` and `page` itself. */
static bool are_column_names(char *const *names)
{
    for (char *const *name = names; *name; name++)
        if (!**name || !g_utf8_validate(*name, -1, NULL) || g_str_equal(*name, "file") ||
            g_str_equal(*name, "page") || g_strv_contains((const char *const *)name + 1, *name))
            return false;
    return *names != NULL;
}

static bool add_rows(ht_step *step, const char *columns, const double *values, int64_t count)
{
    building *self = (building *)step;
    const ht_builder *builder = self->builder;
    g_auto(GStrv) names = ht_names_split(columns ? columns : "");
    if (!are_column_names(names))
        refuse(step, NULL,
               "its filter is faulty: columns need distinct names, other than file and page");
    if (count < 0 || (count && !values))
        refuse(step, NULL, "its filter is faulty: it gives rows without their values");
    return !self->error && builder->rows(builder->user, (int)(self->step - builder->recipe->steps),
                                         names, values, count, &self->error);
}

/* ---- Building ---- */

static void resolve_args(building *self, const ht_node *const *results)
{
    for (int i = 0; i < self->entry->param_count && !self->error; i++) {
        const ht_param *param = &self->entry->filter.params[i];
        ht_arg *value = &self->args[i];
        if (value->given && param->kind == HT_STEP)
            value->image = &ht_graph_upright(self->graph, results[self->step->args[i].step])->image;
        if (!value->given || param->kind != HT_FILE)
            continue;
        if (self->builder->load(value, &self->error))
            g_ptr_array_add(self->memory, (void *)value->numbers);
        else
            locate(self, param->name);
        if (value->bands > 1 && self->entry->abi < 2)
            refuse(&self->public, param->name, "%s must have one band", value->text);
    }
}

/* Georeferenced bands of over 8 bits are measurements, whatever colours they are shown in. */
static bool is_picture(const ht_image *image)
{
    int colours = ht_colour_bands(image->colour);
    return colours > 1 && image->bands == colours + (image->alpha >= 0) &&
           (!image->georeferenced || image->type == HT_UINT8);
}

/* A colour picture that stays one keeps its type and clips, as in any photo editor. */
static const ht_node *finish(building *self, const ht_image *result)
{
    const ht_image *first = self->shown[0];
    if (result->widened && is_picture(result) && is_picture(first) && !first->widened)
        ((ht_image *)result)->widened = false;
    return ht_graph_repack(self->graph, ht_node_of(result));
}

const ht_node *ht_step_build(const ht_builder *builder, ht_graph *graph, const ht_recipe_step *step,
                             const ht_node *const *inputs, const ht_node *const *results,
                             GError **error)
{
    const ht_image *shown[HT_MAX_INPUTS];
    const char *names[HT_MAX_INPUTS];
    for (int i = 0; i < step->input_count; i++)
        names[i] = builder->recipe->steps[step->inputs[i]].name;
    g_autofree ht_arg *args = g_new0(ht_arg, step->entry->param_count);
    for (int i = 0; i < step->entry->param_count; i++)
        args[i] = step->args[i].value;
    g_autoptr(GPtrArray) memory = g_ptr_array_new_with_free_func(g_free);
    building self = {.public = {step->input_count, shown, names,
                                step->border ? step->border : HT_BORDER_REFLECT, arg, add_pass,
                                gather, allocate, refuse, warn, declare, .grid = make_grid,
                                .survey = survey, .paint = paint, .keep = keep, .rows = add_rows,
                                .chose = chose, .spacing = spacing, .fourier = fourier},
                     .builder = builder,
                     .graph = graph,
                     .step = step,
                     .entry = step->entry,
                     .stored = inputs,
                     .shown = shown,
                     .args = args,
                     .memory = memory};
    show_inputs(&self, 0);
    for (int axis = HT_X; axis <= HT_Y; axis++)
        if (ht_step_wraps(shown[0], step->border) >> axis & 1)
            self.public.periods[axis] = ht_period(shown[0], axis);
    resolve_args(&self, results);
    const ht_image *result = self.error ? NULL : self.entry->build(self.entry, &self.public);
    if (!result)
        refuse(&self.public, NULL, "its filter is faulty: it gave no result and no reason");
    else if (!self.error && !ht_check_result(result, &self.error))
        locate(&self, NULL);
    if (!self.error) {
        record_conversions(&self);
        return finish(&self, result);
    }
    g_propagate_error(error, self.error);
    return NULL;
}
