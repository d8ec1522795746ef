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

static bool put(const ht_sink *sink, const ht_view *view, GError **error G_GNUC_UNUSED)
{
    const ht_panel *panel = sink->state;
    const int64_t *corner = panel->region.start, width = ht_extent(&panel->region, HT_X);
    ht_view part = ht_view_part(view, &panel->region);
    const int64_t *start = part.region.start, *stride = part.stride;
    for (int64_t y = 0; y < ht_extent(&part.region, HT_Y); y++) {
        int64_t first = (start[HT_Y] + y - corner[HT_Y]) * width + start[HT_X] - corner[HT_X];
        double *to = panel->samples + first * panel->channels;
        for (int64_t x = 0; x < ht_extent(&part.region, HT_X); x++) {
            const char *pixel = (const char *)part.data + y * stride[HT_Y] + x * stride[HT_X];
            for (int channel = 0; channel < panel->channels; channel++)
                *to++ = ht_sample_get(part.type, pixel + band_of(panel, channel) * stride[HT_BAND]);
        }
    }
    return true;
}

const ht_sink *ht_panel_open(ht_panel *panel)
{
    panel->samples = g_new0(double, ht_panel_pixels(panel) * panel->channels);
    panel->sink = (ht_sink){.blocking = {.width = 1, .height = 1}, .put = put, .state = panel};
    return &panel->sink;
}

static double physical_value(const ht_units *units, double sample)
{
    if (!units->curve || isnan(sample))
        return sample * units->scale + units->offset;
    return units->curve[(int)CLAMP(rint(sample), 0, units->curve_count - 1)];
}

void ht_panel_unpack(ht_panel *panel, const ht_image *image)
{
    if (!image->scaled || image->stays_packed || panel->image.colour == HT_PALETTE)
        return;
    for (int channel = 0; channel < panel->shown; channel++)
        for (int64_t i = 0; i < ht_panel_pixels(panel); i++) {
            double *sample = &panel->samples[i * panel->channels + channel];
            *sample = physical_value(&image->units[band_of(panel, channel)], *sample);
        }
    panel->unpacked = true;
    if (image->alpha < 0) /* which keeps its units */
        panel->image.white = 1;
}
