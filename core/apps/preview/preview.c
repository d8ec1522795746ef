/* Chooses the region, runs one job for each value of the swept key, and puts all their panels on
 * one sheet. */
#include "apps/preview/preview.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "apps/preview/display.h"
#include "apps/preview/follow.h"
#include "apps/preview/sheet.h"
#include "apps/preview/take.h"
#include "base/once.h"
#include "batch/joined.h"
#include "formats/picture.h"
#include "io/atomic_file.h"

enum { DEFAULT_SIDE = 320, MOST_SIDE = 2048, MOST_PANEL_PIXELS = 1 << 25 };

typedef struct previewing {
    const ht_preview *preview;
    ht_log *log; /* it says each warning once, however many graphs are built */
    GPtrArray *variations, *takes;
    GPtrArray *inputs; /* the paths that the jobs point into */
    ht_region region;
    guint takes_done;
} previewing;

static bool follow_take(void *user, double share, int64_t pixels G_GNUC_UNUSED)
{
    const previewing *self = user;
    const ht_run_options *options = &self->preview->options;
    return !options->progress ||
           options->progress(options->user, (self->takes_done + share) / self->takes->len, 0);
}

static bool find_inputs(previewing *self, ht_job *model, GError **error)
{
    const ht_preview_options *what = &self->preview->what;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_ptr_array_add(names, (void *)self->preview->input);
    for (const char *const *more = what->more_inputs; more && *more; more++)
        g_ptr_array_add(names, (void *)*more);
    g_ptr_array_add(names, NULL);
    self->inputs = ht_joined_give(model, (const char *const *)names->pdata, what->include, error);
    return self->inputs != NULL;
}

static bool start(previewing *self, const ht_preview *preview, GError **error)
{
    *self = (previewing){.preview = preview,
                         .log = ht_once_log_new(ht_engine_log(preview->engine)),
                         .takes = g_ptr_array_new_with_free_func((GDestroyNotify)ht_take_free)};
    self->variations = ht_variations_new(preview->script, preview->what.sweep, preview->registry,
                                         self->log, error);
    if (!self->variations)
        return false;
    ht_job model = {.engine = preview->engine,
                    .recipe = ((const ht_variation *)self->variations->pdata[0])->recipe,
                    .options = {.progress = follow_take, .user = self},
                    .log = self->log};
    if (!find_inputs(self, &model, error))
        return false;
    for (guint i = 0; i < self->variations->len; i++) {
        ht_take *take = ht_take_new(self->variations->pdata[i], &model, preview->sheet, error);
        if (!take)
            return false;
        g_ptr_array_add(self->takes, take);
        if (!ht_job_check_output_path(take->described, preview->sheet, error))
            return false;
    }
    return true;
}

static void stop(previewing *self)
{
    g_ptr_array_unref(self->takes);
    g_clear_pointer(&self->variations, g_ptr_array_unref);
    g_clear_pointer(&self->inputs, g_ptr_array_unref);
    ht_once_log_free(self->log);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(previewing, stop)

/* ---- The region ---- */

/* Around what comes to the middle of the first output, which a crop does not then miss. */
static ht_region default_region(const ht_take *take)
{
    const ht_recipe *recipe = take->variation->recipe;
    ht_region region = ht_region_of(&take->wholes[0]->image);
    double middle[2];
    ht_follow_middle(recipe, take->wholes, recipe->outputs[0].input, middle);
    for (int axis = HT_X; axis <= HT_Y; axis++) {
        int64_t side = MIN(DEFAULT_SIDE, region.end[axis]);
        double start = middle[axis] - (double)side / 2, last = (double)(region.end[axis] - side);
        region.start[axis] = (int64_t)fmin(fmax(start, 0), last);
        region.end[axis] = region.start[axis] + side;
    }
    return region;
}

static bool choose_region(previewing *self, GError **error)
{
    const ht_preview_options *what = &self->preview->what;
    const ht_take *first = self->takes->pdata[0];
    const ht_image *image = &first->wholes[0]->image;
    self->region = default_region(first);
    if (!what->width)
        return true;
    if (what->width < 0 || what->height <= 0)
        return ht_fail(error, HT_REFUSED, "the region's width and height must be 1 or more");
    if (what->x < 0 || what->y < 0 || what->x >= image->width || what->y >= image->height)
        return ht_fail(error, HT_REFUSED,
                       "the region starts at %" PRId64 ",%" PRId64 ", outside %s, which is %" PRId64
                       " x %" PRId64 "; give X,Y,W,H in pixels from its top left corner",
                       what->x, what->y, self->preview->input, image->width, image->height);
    int64_t width = MIN(what->width, image->width - what->x);
    int64_t height = MIN(what->height, image->height - what->y);
    if (width > MOST_SIDE || height > MOST_SIDE)
        return ht_fail(error, HT_REFUSED,
                       "the region is over the limit of %d pixels a side, as a preview is at full "
                       "resolution; choose a smaller one",
                       MOST_SIDE);
    if (width < what->width || height < what->height)
        ht_say(self->log, HT_WARNING,
               "the region goes past the edge of %s, and is cut to %" PRId64 " x %" PRId64,
               self->preview->input, width, height);
    self->region.start[HT_X] = what->x;
    self->region.start[HT_Y] = what->y;
    self->region.end[HT_X] = what->x + width;
    self->region.end[HT_Y] = what->y + height;
    return true;
}

static bool frame(previewing *self, GError **error)
{
    int64_t pixels = 0;
    bool varies = false;
    for (guint i = 0; i < self->takes->len; i++) {
        ht_take *take = self->takes->pdata[i];
        ht_take_frame(take, &self->region);
        for (guint k = 0; k < take->panels->len; k++) {
            const ht_panel *panel = take->panels->pdata[k];
            pixels += ht_panel_pixels(panel);
            varies |= panel->setting != NULL;
        }
    }
    const ht_variation *first = self->variations->pdata[0];
    if (first->section && !varies)
        return ht_fail(error, HT_REFUSED,
                       "the `sweep` option: no output depends on [%s]; sweep a step that feeds one",
                       first->section);
    return pixels <= MOST_PANEL_PIXELS ||
           ht_fail(error, HT_REFUSED,
                   "the panels are over the limit of %d megapixels in all; choose a smaller region "
                   "or fewer values",
                   MOST_PANEL_PIXELS >> 20);
}

/* ---- The sheet ---- */

/* A panel that does not depend on the swept key is shown once. */
static GPtrArray *list_panels(const previewing *self)
{
    GPtrArray *panels = g_ptr_array_new();
    g_autoptr(GHashTable) fixed = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < self->takes->len; i++) {
        const ht_take *take = self->takes->pdata[i];
        for (guint k = 0; k < take->panels->len; k++) {
            ht_panel *panel = take->panels->pdata[k];
            if (panel->after && !panel->after->setting)
                panel->after = g_hash_table_lookup(fixed, panel->after->name);
            if (!panel->setting && g_hash_table_contains(fixed, panel->name))
                continue;
            if (!panel->setting)
                g_hash_table_insert(fixed, panel->name, panel);
            g_ptr_array_add(panels, panel);
        }
    }
    return panels;
}

static GPtrArray *list_notes(const previewing *self)
{
    const ht_take *first = self->takes->pdata[0];
    const ht_panel *input = first->panels->pdata[0];
    const ht_region *region = &self->region;
    GString *title = g_string_new(input->keys);
    if (ht_job_image_count(first->described) > 1)
        g_string_append_printf(title, ", the first of %" PRId64 " pages",
                               ht_job_image_count(first->described));
    g_string_append_printf(
        title, ": region %" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64 " of %" PRId64 " x %" PRId64,
        region->start[HT_X], region->start[HT_Y], ht_extent(region, HT_X), ht_extent(region, HT_Y),
        input->image.width, input->image.height);
    GPtrArray *notes = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(notes, g_string_free(title, FALSE));
    for (guint i = 0; i < self->takes->len && notes->len == 1; i++) {
        const GPtrArray *sampled = ((const ht_take *)self->takes->pdata[i])->sampled;
        g_autoptr(GString) names = g_string_new(NULL);
        for (guint k = 0; k < sampled->len; k++)
            g_string_append_printf(names, "%s%s", k ? ", " : "", (const char *)sampled->pdata[k]);
        if (sampled->len)
            g_ptr_array_add(
                notes,
                g_strdup_printf("The statistics of %s are sampled: a run may differ a little.",
                                names->str));
    }
    return notes;
}

static bool publish(const previewing *self, ht_atomic_file *file, GError **error)
{
    g_autoptr(GPtrArray) panels = list_panels(self);
    g_autoptr(GPtrArray) notes = list_notes(self);
    bool sync = self->preview->options.sync;
    ht_display_choose(panels);
    return ht_sheet_write(panels, notes, ht_atomic_file_fd(file), error) &&
           ht_atomic_file_settle(file, sync, error) && ht_atomic_file_publish(file, sync, error);
}

bool ht_preview_write(const ht_preview *preview, GError **error)
{
    g_auto(previewing) self;
    if (!start(&self, preview, error))
        return false;
    const char *path = preview->sheet;
    if (!ht_picture_check_name(path, error))
        return false;
    if (!choose_region(&self, error) || !frame(&self, error))
        return false;

    /* An earlier sheet is there to be replaced, but any other picture may be someone's work. */
    g_autoptr(ht_atomic_file) file =
        ht_atomic_file_open(path, preview->options.overwrite || ht_picture_is_ours(path), error);
    if (!file)
        return ht_fail_within(error, "%s", path);
    for (; self.takes_done < self.takes->len; self.takes_done++)
        if (!ht_take_fill(self.takes->pdata[self.takes_done], error))
            return false;
    return publish(&self, file, error) || ht_fail_within(error, "%s", path);
}
