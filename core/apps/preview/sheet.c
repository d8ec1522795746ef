/* Puts the panels in rows of cells, each with its label, and enlarges small ones. */
#include "apps/preview/sheet.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>

#include "apps/preview/display.h"

enum {
    GAP = 16,
    LABEL_GAP = 6,
    LEAST_CELL = 256, /* leaves room for a label; smaller panels are enlarged towards it */
    LEAST_WIDTH = 2 * LEAST_CELL + 3 * GAP,
    CELLS_IN_A_ROW = 4,
    VALUES_IN_A_ROW = 6,
    MOST_PIXELS = 1 << 27
};

static const ht_rgb paper = {30, 32, 36}, frame = {72, 76, 84}, bright = {244, 244, 244},
                    faint = {158, 164, 174}, accent = {255, 200, 90}, magenta = {255, 110, 255};

/* It is gone through twice: to measure it, and then with a canvas. */
typedef struct sheet {
    const GPtrArray *panels, *notes;
    int zoom, width, top;
    ht_canvas *canvas;
    json_t *legend;
} sheet;

static int side_of(const sheet *self, const ht_panel *panel, ht_axis axis)
{
    return ht_panel_pixels(panel) ? (int)ht_extent(&panel->region, axis) * self->zoom : 0;
}

static int cell_of(const sheet *self, const ht_panel *panel)
{
    return MAX(side_of(self, panel, HT_X), LEAST_CELL);
}

static int choose_zoom(const GPtrArray *panels)
{
    const sheet plain = {.zoom = 1};
    int longest = 1;
    for (guint i = 0; i < panels->len; i++)
        for (int axis = HT_X; axis <= HT_Y; axis++)
            longest = MAX(longest, side_of(&plain, panels->pdata[i], axis));
    return MAX(LEAST_CELL / longest, 1);
}

/* ---- One panel ---- */

/* What the top of the sheet does not say of where it lies. */
static char *describe_place(const ht_panel *panel, const ht_panel *input)
{
    const ht_image *image = &panel->image;
    const int64_t *start = panel->region.start;
    if (!ht_panel_pixels(panel))
        return g_strdup("the region is outside this image");
    GString *text = g_string_new("");
    if (start[HT_X] != input->region.start[HT_X] || start[HT_Y] != input->region.start[HT_Y] ||
        image->width != input->image.width || image->height != input->image.height)
        g_string_append_printf(text, "at %" PRId64 ",%" PRId64 " of %" PRId64 " x %" PRId64,
                               start[HT_X], start[HT_Y], image->width, image->height);
    if (image->depth > 1)
        g_string_append_printf(text, "%splane %" PRId64 " of %" PRId64, text->len ? ", " : "",
                               start[HT_Z] + 1, image->depth);
    if (image->frames > 1)
        g_string_append_printf(text, "%sframe %" PRId64 " of %" PRId64, text->len ? ", " : "",
                               start[HT_T] + 1, image->frames);
    return g_string_free(text, FALSE);
}

static void paint(const sheet *self, const ht_panel *panel, int left, int top)
{
    int width = side_of(self, panel, HT_X), height = side_of(self, panel, HT_Y), zoom = self->zoom;
    ht_canvas_fill(self->canvas, left - 1, top - 1, width + 2, height + 2, frame);
    for (int y = 0; y < height; y += zoom)
        for (int x = 0; x < width; x += zoom)
            ht_canvas_fill(self->canvas, left + x, top + y, zoom, zoom,
                           ht_display_pixel(panel, x / zoom, y / zoom));
}

/* Returns where its label ends. */
static int place_panel(sheet *self, const ht_panel *panel, int left)
{
    g_autofree char *values = ht_display_describe(panel);
    g_autofree char *invalid = ht_display_describe_invalid(panel);
    g_autofree char *place = describe_place(panel, self->panels->pdata[0]);
    const struct {
        const char *text;
        ht_rgb colour;
    } lines[] = {{panel->name, bright}, {panel->setting ? panel->setting : "", accent},
                 {panel->keys, faint},  {values, faint},
                 {invalid, magenta},    {place, faint}};
    int height = side_of(self, panel, HT_Y), top = self->top + height + LABEL_GAP;
    json_auto_t *label = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        top += ht_canvas_write(self->canvas, left, top, cell_of(self, panel), lines[i].text,
                               lines[i].colour);
        if (*lines[i].text)
            json_array_append_new(label, json_string(lines[i].text));
    }
    if (self->canvas) {
        paint(self, panel, left, self->top);
        json_array_append_new(json_object_get(self->legend, "panels"),
                              json_pack("{sO s[iiii]}", "label", label, "box", left, self->top,
                                        side_of(self, panel, HT_X), height));
    }
    return top;
}

/* ---- Rows ---- */

/* Puts the panels in rows of about one length, and of about `cells` of the input's at most. */
static void place_rows(sheet *self, const GPtrArray *panels, int cells)
{
    int64_t total = 0, done = 0;
    for (guint i = 0; i < panels->len; i++)
        total += cell_of(self, panels->pdata[i]) + GAP;
    int64_t rows = ht_ceil_div(total, cells * (cell_of(self, self->panels->pdata[0]) + GAP));
    int left = GAP, bottom = self->top;
    for (guint i = 0; i < panels->len; i++) {
        int end = place_panel(self, panels->pdata[i], left);
        bottom = MAX(bottom, end);
        left += cell_of(self, panels->pdata[i]) + GAP;
        self->width = MAX(self->width, left);
        if ((left - GAP) * rows >= total - done || i == panels->len - 1) {
            done += left - GAP;
            rows = MAX(rows - 1, 1);
            left = GAP;
            self->top = bottom + GAP;
        }
    }
}

/* Those with a setting and this name, or with neither. */
static GPtrArray *select_panels(const GPtrArray *panels, const char *name)
{
    GPtrArray *selected = g_ptr_array_new();
    for (guint i = 0; i < panels->len; i++) {
        ht_panel *panel = panels->pdata[i];
        if (g_strcmp0(panel->setting ? panel->name : NULL, name) == 0)
            g_ptr_array_add(selected, panel);
    }
    return selected;
}

static void place_panels(sheet *self)
{
    g_autoptr(GPtrArray) fixed = select_panels(self->panels, NULL);
    place_rows(self, fixed, CELLS_IN_A_ROW);
    for (guint i = 0; i < self->panels->len; i++) {
        const ht_panel *panel = self->panels->pdata[i];
        g_autoptr(GPtrArray) values = select_panels(self->panels, panel->name);
        if (panel->setting && values->pdata[0] == panel)
            place_rows(self, values, VALUES_IN_A_ROW);
    }
}

static void place_note(sheet *self, const char *note, ht_rgb colour)
{
    self->top += ht_canvas_write(self->canvas, GAP, self->top, self->width - 2 * GAP, note, colour);
    if (self->canvas)
        json_array_append_new(json_object_get(self->legend, "notes"), json_string(note));
}

static void place_notes(sheet *self)
{
    self->top += GAP;
    for (guint i = 0; i < self->notes->len; i++)
        place_note(self, self->notes->pdata[i], i ? accent : bright);
    g_autofree char *zoom = g_strdup_printf("Enlarged %d times.", self->zoom);
    if (self->zoom > 1)
        place_note(self, zoom, faint);
    self->top += GAP - LABEL_GAP;
}

bool ht_sheet_write(const GPtrArray *panels, const GPtrArray *notes, int fd, GError **error)
{
    json_auto_t *legend = json_pack("{s[] s[]}", "notes", "panels");
    sheet self = {panels, notes, choose_zoom(panels), LEAST_WIDTH, .legend = legend};
    place_panels(&self);
    place_notes(&self);
    if ((int64_t)self.width * self.top > MOST_PIXELS)
        return ht_fail(error, HT_REFUSED,
                       "it is over the limit of %d megapixels; show fewer steps or values",
                       MOST_PIXELS >> 20);

    g_autofree ht_canvas *canvas = self.canvas = ht_canvas_new(self.width, self.top, paper);
    self.top = 0;
    place_notes(&self);
    place_panels(&self);
    char *text = json_dumps(legend, JSON_ENSURE_ASCII);
    bool saved = ht_canvas_save(canvas, text, fd, error);
    free(text);
    return saved;
}
