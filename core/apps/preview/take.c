/* The job is opened twice: once to learn where the region lies in each step, and once to run. */
#include "apps/preview/take.h"

#include <inttypes.h>
#include <math.h>

#include "apps/preview/follow.h"
#include "io/url.h"

/* A step that enlarges the image shows the middle of its box: this many regions across, or pixels
 * if that is more. */
enum { MOST_GROWTH = 2, LEAST_LIMIT = 640 };

/* ---- The job ---- */

static void add_step_outputs(ht_take *self)
{
    const ht_recipe *own = self->variation->recipe;
    self->recipe = *own;
    self->recipe.output_count = own->step_count + own->output_count;
    self->recipe.outputs = g_new(ht_recipe_output, self->recipe.output_count);
    for (int i = 0; i < own->step_count; i++)
        self->recipe.outputs[i] = (ht_recipe_output){
            .name = own->steps[i].name, .where = own->steps[i].where, .input = i};
    for (int i = 0; i < own->output_count; i++)
        self->recipe.outputs[own->step_count + i] = own->outputs[i];
}

ht_take *ht_take_new(const ht_variation *variation, const ht_job *model, const char *sheet,
                     GError **error)
{
    int steps = variation->recipe->step_count, count = steps + variation->recipe->output_count;
    ht_take *self = g_new(ht_take, 1);
    *self = (ht_take){.variation = variation,
                      .panels = g_ptr_array_new_with_free_func((GDestroyNotify)ht_panel_free),
                      .sampled = g_ptr_array_new(),
                      .ports = g_new(ht_panel_port, count),
                      .outputs = g_new(ht_job_output, count),
                      .wholes = g_new(const ht_target *, count),
                      .job = *model};
    add_step_outputs(self);
    for (int i = 0; i < count; i++) {
        self->ports[i] = (ht_panel_port){.is_step = i < steps};
        self->outputs[i] = (ht_job_output){.location = ht_panel_location(&self->ports[i], sheet)};
    }
    self->job.recipe = &self->recipe;
    self->job.outputs = self->outputs;
    self->job.page = 1;
    self->job.sampled = self->sampled;
    self->described = ht_job_open(&self->job, error);
    if (!self->described) {
        ht_take_free(self);
        return NULL;
    }
    for (int i = 0; i < count; i++)
        self->wholes[i] = ht_job_target(self->described, i);
    return self;
}

void ht_take_free(ht_take *take)
{
    g_ptr_array_unref(take->panels);
    g_clear_pointer(&take->described, ht_job_close);
    g_ptr_array_unref(take->sampled);
    g_free(take->recipe.outputs);
    g_free(take->ports);
    g_free(take->outputs);
    g_free(take->wholes);
    g_free(take);
}

/* ---- Framing ---- */

static char *describe_step(const ht_take *self, int index)
{
    const ht_recipe *recipe = self->variation->recipe;
    const ht_recipe_step *step = &recipe->steps[index];
    if (!step->entry) {
        g_autofree char *path = ht_recipe_input_path(recipe, index, self->job.input);
        g_autofree char *last = ht_path_name(path), *name = g_filename_display_name(last);
        int64_t others = index == 0 ? self->job.members.count - 1 : 0;
        return others > 0 ? g_strdup_printf("%s and %" PRId64 " more", name, others)
                          : g_steal_pointer(&name);
    }
    const ht_filter *filter = &step->entry->filter;
    const char *setting = self->variation->setting;
    bool swept = !g_strcmp0(self->variation->section, step->name);
    GString *text = g_string_new(g_ascii_strcasecmp(filter->name, step->name) ? filter->name : "");
    for (int i = 0; i < step->entry->param_count; i++) {
        g_autofree char *start = g_strconcat(filter->params[i].name, " =", NULL);
        if (step->args[i].value.given && !(swept && g_str_has_prefix(setting, start)))
            g_string_append_printf(text, " %s=%s", filter->params[i].name,
                                   step->args[i].value.text);
    }
    for (int i = 0; i < step->input_count; i++)
        if (step->input_count > 1 || step->inputs[0] != index - 1)
            g_string_append_printf(text, "%s%s",
                                   i           ? " + "
                                   : text->len ? ", from "
                                               : "from ",
                                   recipe->steps[step->inputs[i]].name);
    g_autofree char *keys = g_strchug(g_string_free(text, FALSE));
    return g_utf8_make_valid(keys, -1);
}

/* Whether a step's result is the same quantity as `from`, its first input. */
static bool keeps_unit(const ht_target *result, const ht_target *from)
{
    return result->lineage.origin == from->lineage.origin &&
           result->lineage.new_meanings == from->lineage.new_meanings;
}

/* Adds the next panel, and points its output of the job at it. */
static ht_panel *add_panel(ht_take *self, const char *name, const ht_image *image,
                           const ht_region *region)
{
    guint index = self->panels->len;
    ht_panel *panel = ht_panel_new(name, image, region);
    g_ptr_array_add(self->panels, panel);
    self->ports[index].panel = panel;
    self->outputs[index].region = panel->region;
    if (!ht_panel_pixels(panel))
        self->outputs[index].location.format = NULL;

    const ht_input *file = self->wholes[index]->origin;
    if (image->colour == HT_PALETTE && file->palette) {
        panel->palette_size = 1 << file->bits;
        panel->palette = g_memdup2(file->palette, 3 * panel->palette_size * sizeof *panel->palette);
    } else if (image->colour == HT_PALETTE) {
        panel->image.colour = HT_GRAY;
    }
    return panel;
}

static void limit_size(ht_region *box, const ht_region *region)
{
    int64_t side = MAX(ht_extent(region, HT_X), ht_extent(region, HT_Y));
    int64_t limit = MAX(MOST_GROWTH * side, LEAST_LIMIT);
    for (int axis = HT_X; axis <= HT_Y; axis++) {
        box->start[axis] += MAX(ht_extent(box, axis) - limit, 0) / 2;
        box->end[axis] = MIN(box->end[axis], box->start[axis] + limit);
    }
}

static void frame_outputs(ht_take *self)
{
    const ht_recipe *recipe = self->variation->recipe;
    for (int i = 0; i < recipe->output_count; i++) {
        int input = recipe->outputs[i].input;
        const ht_panel *from = self->panels->pdata[input];
        g_autofree char *title = ht_output_title(&recipe->outputs[i]);
        ht_image image = self->wholes[recipe->step_count + i]->image;
        image.widened = false; /* its type is settled */
        ht_panel *panel = add_panel(self, title, &image, &from->region);
        panel->after = from;
        bool follows = (guint)input == self->panels->len - 2;
        panel->keys = follows ? g_strdup("") : g_strconcat("from ", from->name, NULL);
    }
}

void ht_take_frame(ht_take *take, const ht_region *region)
{
    const ht_recipe *recipe = take->variation->recipe;
    g_autofree ht_region *boxes = ht_follow_region(recipe, take->wholes, region);
    for (int i = 0; i < recipe->step_count; i++) {
        const ht_recipe_step *step = &recipe->steps[i];
        limit_size(&boxes[i], region);
        ht_panel *panel = add_panel(take, step->name, &take->wholes[i]->image, &boxes[i]);
        panel->keys = describe_step(take, i);
        if (step->input_count && keeps_unit(take->wholes[i], take->wholes[step->inputs[0]]))
            panel->after = take->panels->pdata[step->inputs[0]];
    }
    frame_outputs(take);

    g_autofree bool *varies = ht_variation_reach(take->variation);
    for (guint i = 0; i < take->panels->len; i++)
        if (varies[i])
            ((ht_panel *)take->panels->pdata[i])->setting = g_strdup(take->variation->setting);
}

/* ---- Filling ---- */

/* An output's samples are as its file has them, with a nodata value or a mask in place of NaN. */
static void mark_invalid(ht_panel *panel, const ht_target *output)
{
    for (int64_t i = 0; i < ht_panel_pixels(panel) * panel->channels; i++)
        if ((output->image.has_nodata && panel->samples[i] == output->image.nodata) ||
            (output->masked && panel->after->channels == panel->channels &&
             isnan(panel->after->samples[i])))
            panel->samples[i] = NAN;
}

bool ht_take_fill(ht_take *take, GError **error)
{
    if (!ht_job_run(&take->job, error))
        return false;
    for (guint i = take->variation->recipe->step_count; i < take->panels->len; i++)
        mark_invalid(take->panels->pdata[i], take->wholes[i]);
    for (guint i = 0; i < take->panels->len; i++)
        ht_panel_unpack(take->panels->pdata[i], &take->wholes[i]->image);
    return true;
}
