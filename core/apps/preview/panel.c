/* A panel keeps its samples as doubles. It gets them by being an output format of a job. */
#include "apps/preview/panel.h"

#include <math.h>

#include "base/type.h"

ht_panel *ht_panel_new(const char *name, const ht_image *image, const ht_region *region)
{
    ht_panel *panel = g_new(ht_panel, 1);
    *panel = (ht_panel){.name = g_strdup(name), .image = *image, .region = *region};
    if (image->widened && !ht_facts(image->type)->is_float)
        panel->image.type = ht_type_needs_double(image->type) ? HT_FLOAT64 : HT_FLOAT32;
    bool has_alpha = image->alpha >= 0 && image->bands > 1;
    int most = image->colour == HT_CMYK ? 4 : image->colour == HT_PALETTE ? 1 : HT_MOST_TONES;
    panel->shown = MIN(image->bands - has_alpha, most);
    panel->channels = panel->shown + has_alpha;
    if (panel->shown < most)
        panel->image.colour = HT_GRAY;
    panel->region.end[HT_BAND] = image->bands;
    return panel;
}

void ht_panel_free(ht_panel *panel)
{
    g_free(panel->name);
    g_free(panel->keys);
    g_free(panel->setting);
    g_free(panel->palette);
    g_free(panel->samples);
    g_free(panel);
}

int64_t ht_panel_pixels(const ht_panel *panel)
{
    const ht_region *region = &panel->region;
    return ht_region_is_empty(region) ? 0 : ht_extent(region, HT_X) * ht_extent(region, HT_Y);
}

static int band_of(const ht_panel *panel, int channel)
{
    int alpha = panel->channels > panel->shown ? panel->image.alpha : INT_MAX;
    return channel == panel->shown ? alpha : channel + (channel >= alpha);
}

/* ---- A panel as a format ---- */

typedef struct panel_writer {
    ht_writer base;
    ht_sink sink;
} panel_writer;

static const ht_format panel_format;

static bool put(const ht_sink *sink, const ht_view *view, GError **error G_GNUC_UNUSED)
{
    const ht_panel *panel = sink->state;
    const int64_t *start = view->region.start, *stride = view->stride;
    for (int64_t y = 0; y < ht_extent(&view->region, HT_Y); y++) {
        int64_t first = (start[HT_Y] + y) * ht_extent(&panel->region, HT_X) + start[HT_X];
        double *to = panel->samples + first * panel->channels;
        for (int64_t x = 0; x < ht_extent(&view->region, HT_X); x++) {
            const char *pixel = (const char *)view->data + y * stride[HT_Y] + x * stride[HT_X];
            for (int channel = 0; channel < panel->channels; channel++)
                *to++ =
                    ht_sample_get(view->type, pixel + band_of(panel, channel) * stride[HT_BAND]);
        }
    }
    return true;
}

static ht_demand demand(const ht_location *location)
{
    return (ht_demand){.upright = true, .raw = ((const ht_panel_port *)location->object)->is_step};
}

static ht_writer *create(const ht_write_request *request, GError **error G_GNUC_UNUSED)
{
    ht_panel *panel = ((const ht_panel_port *)request->object)->panel;
    panel->samples = g_new0(double, ht_panel_pixels(panel) * panel->channels);
    panel_writer writer = {{&panel_format},
                           {.blocking = {.width = 1, .height = 1}, .put = put, .state = panel}};
    return g_memdup2(&writer, sizeof writer);
}

static const ht_sink *sink(const ht_writer *writer, int64_t image G_GNUC_UNUSED, bool mask)
{
    return mask ? NULL : &((const panel_writer *)writer)->sink;
}

static void free_writer(ht_writer *writer)
{
    g_free(writer);
}

static const ht_format panel_format = {
    .demand = demand, .create = create, .sink = sink, .free = free_writer};

ht_location ht_panel_location(const ht_panel_port *port, const char *sheet)
{
    return (ht_location){&panel_format, sheet, port};
}

/* ---- Physical values ---- */

void ht_panel_unpack(ht_panel *panel, const ht_image *image)
{
    if (!image->scaled || image->stays_packed || panel->image.colour == HT_PALETTE)
        return;
    for (int channel = 0; channel < panel->shown; channel++)
        for (int64_t i = 0; i < ht_panel_pixels(panel); i++) {
            double *sample = &panel->samples[i * panel->channels + channel];
            *sample = ht_units_value(&image->units[band_of(panel, channel)], *sample);
        }
    panel->unpacked = true;
    if (image->alpha < 0) /* which keeps its units */
        panel->image.white = 1;
}
