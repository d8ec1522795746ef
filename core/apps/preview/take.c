#include "apps/preview/take.h"

#include <math.h>
#include <string.h>

#include "apps/preview/follow.h"
#include "apps/preview/window.h"
#include "graph/shown.h"
#include "statistics/reducer.h"

/* A step that enlarges the image shows the middle of its box: this many regions across, or pixels
 * if that is more. */
enum { MOST_GROWTH = 2, LEAST_LIMIT = 640 };

/* ---- Graphs ---- */

static int step_being_built(const ht_take *self)
{
    int step = 0;
    while (self->results[step])
        step++;
    return step;
}

static const ht_statistics *pretend(const ht_builder *builder, const ht_graph *graph,
                                    const ht_reduce *reduce, GError **error)
{
    ht_take *self = builder->user;
    self->last_gatherer = step_being_built(self);
    return ht_course_gather(&self->whole, graph, reduce, false, error);
}

static void note_sampling(ht_take *self, const char *step)
{
    g_autofree char *earlier = self->sampled;
    g_autofree char *ending = g_strconcat(", ", step, NULL);
    if (!earlier || g_str_equal(earlier, step) || g_str_has_suffix(earlier, ending))
        self->sampled = g_strdup(earlier ? earlier : step);
    else
        self->sampled = g_strconcat(earlier, ending, NULL);
}

static const ht_statistics *gather(const ht_builder *builder, const ht_graph *graph,
                                   const ht_reduce *reduce, GError **error)
{
    ht_take *self = builder->user;
    int step = step_being_built(self);
    const ht_image *result = &((ht_panel *)self->panels->pdata[step])->image;
    /* A later step's statistics would look up this one's all over the image. */
    bool is_local =
        step == self->last_gatherer && !ht_region_is_empty(&self->wanted) &&
        result->width == reduce->input->width && result->height == reduce->input->height &&
        result->depth == reduce->input->depth && result->frames == reduce->input->frames;
    if (!ht_window_sampling_pays(graph, reduce) ||
        (!is_local && (reduce->cell.x || reduce->cell.y)))
        return ht_course_gather(&self->whole, graph, reduce, true, error);

    ht_reducer *reducer = ht_reducer_new(reduce);
    g_ptr_array_add(self->reducers, reducer);
    note_sampling(self, builder->recipe->steps[step].name);
    do {
        if (!ht_window_sample(&self->settings, graph, reduce, is_local ? &self->wanted : NULL,
                              ht_reducer_sink(reducer), error))
            return NULL;
    } while (ht_reducer_end_sweep(reducer));
    return ht_reducer_result(reducer);
}

static void drop_graph(ht_take *self)
{
    ht_course_clear(&self->whole);
    self->whole = self->settings;
    g_clear_pointer(&self->graph, ht_graph_free);
    g_ptr_array_set_size(self->reducers, 0);
}

/* Panels show an image as a viewer would, though a run may leave it as it is stored. */
static void turn_upright(ht_take *self)
{
    const ht_recipe *recipe = self->variation->recipe;
    for (int i = 0; i < recipe->step_count; i++)
        self->shown[i] = ht_graph_upright(self->graph, self->results[i]);
    for (int i = 0; i < recipe->output_count; i++)
        self->shown[recipe->step_count + i] =
            ht_graph_upright(self->graph, self->outputs[i].pixels);
}

static bool build(ht_take *self, bool in_earnest, GError **error)
{
    const ht_recipe *recipe = self->variation->recipe;
    drop_graph(self);
    memset(self->results, 0, recipe->step_count * sizeof *self->results);
    g_autofree ht_graph_input *inputs = ht_files_inputs(&self->files, 0);
    ht_builder builder = {.recipe = recipe,
                          .inputs = inputs,
                          .memory = ht_course_ceiling(&self->whole),
                          .log = self->settings.log,
                          .gather = in_earnest ? gather : pretend,
                          .load = ht_files_load_arg,
                          .user = self,
                          .results = self->results};
    self->graph = ht_graph_build(&builder, self->outputs, error);
    if (self->graph)
        turn_upright(self);
    return self->graph != NULL;
}

ht_take *ht_take_new(const ht_variation *variation, const char *input, const ht_course *settings,
                     GError **error)
{
    const ht_recipe *recipe = variation->recipe;
    ht_take *self = g_new(ht_take, 1);
    *self = (ht_take){.variation = variation,
                      .panels = g_ptr_array_new_with_free_func((GDestroyNotify)ht_panel_free),
                      .settings = *settings,
                      .results = g_new(const ht_node *, recipe->step_count),
                      .shown = g_new(const ht_node *, recipe->step_count + recipe->output_count),
                      .outputs = g_new(ht_output, recipe->output_count),
                      .last_gatherer = -1,
                      .reducers = g_ptr_array_new_with_free_func((GDestroyNotify)ht_reducer_free)};
    if (ht_files_open(&self->files, recipe, input, NULL, error) && build(self, false, error))
        return self;
    ht_take_free(self);
    return NULL;
}

void ht_take_free(ht_take *take)
{
    drop_graph(take);
    ht_files_close(&take->files);
    g_ptr_array_unref(take->panels);
    g_ptr_array_unref(take->reducers);
    g_free(take->sampled);
    g_free(take->results);
    g_free(take->shown);
    g_free(take->outputs);
    g_free(take);
}

/* ---- Framing ---- */

static char *describe_step(const ht_take *self, int index)
{
    const ht_recipe *recipe = self->variation->recipe;
    const ht_recipe_step *step = &recipe->steps[index];
    if (!step->entry)
        return g_filename_display_basename(self->files.paths[index]);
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

static bool keeps_unit(const ht_node *node, const ht_node *from)
{
    for (; node->index > from->index && !node->feed; node = ht_node_input(node, 0))
        if (node->pass.flags & HT_NEW_MEANING)
            return false;
    return node == from;
}

static ht_panel *add_panel(ht_take *self, const char *name, const ht_image *image,
                           const ht_node *node, const ht_region *region)
{
    ht_panel *panel = ht_panel_new(name, image, region);
    g_ptr_array_add(self->panels, panel);
    const ht_input *file = ht_files_image(&self->files, node->origin, 0);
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
        ht_image image = self->outputs[i].image;
        image.width = from->image.width;
        image.height = from->image.height;
        image.widened = false; /* its type is settled */
        ht_panel *panel = add_panel(self, title, &image, self->results[input], &from->region);
        panel->after = from;
        bool follows = (guint)input == self->panels->len - 2;
        panel->keys = follows ? g_strdup("") : g_strconcat("from ", from->name, NULL);
    }
}

void ht_take_frame(ht_take *take, const ht_region *region)
{
    const ht_recipe *recipe = take->variation->recipe;
    g_autofree ht_region *boxes = ht_follow_region(recipe, take->shown, region);
    g_autofree ht_region *windows = g_new0(ht_region, take->graph->nodes->len);
    for (int i = 0; i < recipe->step_count; i++) {
        const ht_recipe_step *step = &recipe->steps[i];
        const ht_node *node = take->shown[i];
        limit_size(&boxes[i], region);
        windows[node->index] = boxes[i];
        ht_panel *panel = add_panel(take, step->name, &node->image, node, &boxes[i]);
        panel->keys = describe_step(take, i);
        if (step->input_count && keeps_unit(take->results[i], take->results[step->inputs[0]]))
            panel->after = take->panels->pdata[step->inputs[0]];
    }
    frame_outputs(take);

    g_autofree bool *varies = ht_variation_reach(take->variation);
    for (guint i = 0; i < take->panels->len; i++)
        if (varies[i])
            ((ht_panel *)take->panels->pdata[i])->setting = g_strdup(take->variation->setting);
    ht_windows_spread(take->graph, windows);
    if (take->last_gatherer >= 0)
        take->wanted = windows[take->results[take->last_gatherer]->index];
    drop_graph(take);
}

/* ---- Exposing ---- */

static bool share_a_sweep(const ht_panel *a, const ht_panel *b)
{
    ht_region size_a = ht_region_of(&a->image), size_b = ht_region_of(&b->image);
    for (int axis = HT_X; axis <= HT_T; axis++)
        if (size_a.end[axis] != size_b.end[axis] || a->region.end[axis] != b->region.end[axis] ||
            a->region.start[axis] != b->region.start[axis])
            return false;
    return true;
}

/* One sweep, and so one program, makes this panel and all later ones on its grid. */
static bool expose_grid(ht_take *self, guint first, GError **error)
{
    const ht_panel *leader = self->panels->pdata[first];
    g_autofree ht_delivery *deliveries = g_new(ht_delivery, self->panels->len);
    int count = 0;
    for (guint i = first; i < self->panels->len; i++) {
        ht_panel *panel = self->panels->pdata[i];
        const ht_node *node = self->shown[i];
        ht_region planned = ht_region_of(&panel->image), made = ht_region_of(&node->image);
        if (memcmp(&planned, &made, sizeof made) != 0)
            return ht_fail(error, HT_REFUSED,
                           "%s: a filter is faulty: statistics changed the shape of its result",
                           panel->name);
        if (share_a_sweep(panel, leader))
            deliveries[count++] = ht_window_delivery(node, ht_panel_open(panel));
    }
    return ht_window_deliver(&self->settings, self->graph, &leader->region, deliveries, count,
                             error);
}

/* An output's samples are as its file has them, with a nodata value or a mask in place of NaN. */
static void mark_invalid(ht_panel *panel, const ht_output *output)
{
    for (int64_t i = 0; i < ht_panel_pixels(panel) * panel->channels; i++)
        if ((output->image.has_nodata && panel->samples[i] == output->image.nodata) ||
            (output->mask && panel->after->channels == panel->channels &&
             isnan(panel->after->samples[i])))
            panel->samples[i] = NAN;
}

bool ht_take_expose(ht_take *take, GError **error)
{
    const ht_recipe *recipe = take->variation->recipe;
    if (!build(take, true, error))
        return false;
    for (guint i = 0; i < take->panels->len; i++) {
        const ht_panel *panel = take->panels->pdata[i];
        if (!panel->samples && ht_panel_pixels(panel) && !expose_grid(take, i, error))
            return false;
    }
    for (int i = 0; i < recipe->output_count; i++)
        mark_invalid(take->panels->pdata[recipe->step_count + i], &take->outputs[i]);
    for (int i = 0; i < recipe->step_count + recipe->output_count; i++)
        ht_panel_unpack(take->panels->pdata[i], i < recipe->step_count
                                                    ? &take->results[i]->image
                                                    : &take->outputs[i - recipe->step_count].image);
    drop_graph(take);
    return ht_files_unchanged(&take->files, error);
}
