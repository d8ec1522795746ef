/* Finds the values to show as black and white in each panel, and maps samples between them to sRGB.
 * */
#include "apps/preview/display.h"

#include <math.h>
#include <stdlib.h>

#include "base/type.h"

/* The share of the samples at each end that a stretch lets saturate, lest a hot pixel rule it. */
#define OUTLIERS 0.001
/* To share a range, a panel may stick out of it by this share, and must span that one. */
#define MOST_OVERSHOOT 0.25
#define LEAST_CONTRAST (1.0 / 16)
enum { MOST_RANKED = 1 << 17, CHECKER = 8, STRIPE = 4 };

static const ht_range no_range = {INFINITY, -INFINITY};

static ht_range hull(ht_range a, ht_range b)
{
    return (ht_range){fmin(a.low, b.low), fmax(a.high, b.high)};
}

static int tones_of(const ht_panel *panel)
{
    return MIN(panel->shown, HT_MOST_TONES);
}

/* Bands that are no colour model each have a range of their own. */
static bool is_composite(const ht_panel *panel)
{
    return panel->image.colour == HT_GRAY && panel->shown > 1;
}

static bool has_integers(const ht_panel *panel)
{
    return !ht_facts(panel->image.type)->is_float && !panel->unpacked;
}

/* Masks and most class maps have 8 bits, and are shown in gray as any viewer shows them. */
static bool has_labels(const ht_panel *panel)
{
    const ht_image *image = &panel->image;
    return image->categorical && !image->angles && image->colour == HT_GRAY && panel->shown == 1 &&
           has_integers(panel) && ht_facts(image->type)->bytes > 1;
}

static double opacity(const ht_panel *panel, const double *pixel)
{
    return panel->channels > panel->shown ? pixel[panel->shown] / panel->image.white : 1;
}

static bool is_invalid(const ht_panel *panel, const double *pixel)
{
    for (int channel = 0; channel < panel->channels; channel++)
        if (isnan(pixel[channel]))
            return true;
    return false;
}

/* ---- Ranges ---- */

static int rising(const void *a, const void *b)
{
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

static ht_range measure_band(const ht_panel *panel, int band)
{
    int64_t pixels = ht_panel_pixels(panel), every = pixels / MOST_RANKED | 1, seen = 0, count = 0;
    g_autofree double *ranked = g_new(double, pixels / every + 1);
    ht_range all = no_range;
    for (int64_t i = 0; i < pixels; i++) {
        const double *pixel = panel->samples + i * panel->channels;
        if (!isfinite(pixel[band]) || !(opacity(panel, pixel) > 0))
            continue;
        all = hull(all, (ht_range){pixel[band], pixel[band]});
        if (seen++ % every == 0)
            ranked[count++] = pixel[band];
    }
    qsort(ranked, count, sizeof *ranked, rising);
    int64_t skipped = (int64_t)(OUTLIERS * (double)count);
    return count && ranked[skipped] < ranked[count - 1 - skipped]
               ? (ht_range){ranked[skipped], ranked[count - 1 - skipped]}
               : all;
}

static void measure(ht_panel *panel)
{
    ht_range all = no_range;
    for (int band = 0; band < tones_of(panel); band++)
        all = hull(all, panel->ranges[band] = measure_band(panel, band));
    for (int band = 0; band < tones_of(panel) && !is_composite(panel); band++)
        panel->ranges[band] = all;
}

/* Whether it is best shown as any viewer would, from 0 to white. */
static bool needs_no_stretch(const ht_panel *panel)
{
    const ht_image *image = &panel->image;
    if (image->colour != HT_GRAY && image->colour != HT_RGB)
        return true;
    const ht_range range = panel->ranges[0];
    bool is_narrow = has_integers(panel) && image->white <= UINT8_MAX;
    if (is_composite(panel) || !(is_narrow || image->colour == HT_RGB))
        return false;
    bool is_dim = range.high <= image->white / (is_narrow ? 8 : 4) && range.high > range.low;
    return !is_dim && range.low >= -range.high / 2 && range.high <= 2 * image->white;
}

static bool look_alike(const ht_panel *a, const ht_panel *b)
{
    return a->image.white == b->image.white && a->image.colour == b->image.colour &&
           a->shown == b->shown;
}

static bool fits_within(const ht_panel *panel, const ht_panel *leader)
{
    for (int band = 0; band < tones_of(panel); band++) {
        ht_range own = panel->ranges[band], shared = leader->ranges[band];
        double span = shared.high - shared.low;
        if (!(own.low >= shared.low - MOST_OVERSHOOT * span &&
              own.high <= shared.high + MOST_OVERSHOOT * span &&
              own.high - own.low >= LEAST_CONTRAST * span))
            return false;
    }
    return true;
}

/* `leaders` leads from a panel to one whose ranges it takes. */
static ht_panel *leader_of(GHashTable *leaders, const ht_panel *panel)
{
    while (g_hash_table_contains(leaders, panel))
        panel = g_hash_table_lookup(leaders, panel);
    return (ht_panel *)panel;
}

static void join(GHashTable *leaders, ht_panel *panel, ht_panel *leader)
{
    g_hash_table_insert(leaders, panel, leader);
    for (int band = 0; band < tones_of(panel); band++)
        leader->ranges[band] = hull(leader->ranges[band], panel->ranges[band]);
}

static void join_namesake(GHashTable *leaders, const GPtrArray *panels, guint index)
{
    ht_panel *panel = panels->pdata[index];
    for (guint i = 0; i < index; i++) {
        ht_panel *other = panels->pdata[i];
        if (g_str_equal(other->name, panel->name) && look_alike(other, panel)) {
            join(leaders, panel, other);
            return;
        }
    }
}

/* Widens it to numbers that are short to print. */
static ht_range round_out(ht_range range, bool integers)
{
    double span = range.high - range.low, unit = pow(10, floor(log10(span)) - 2);
    if (!isnormal(span) || !isnormal(unit))
        return range;
    unit = integers && span >= 1 ? fmax(unit, 1) : unit;
    return (ht_range){floor(range.low / unit) * unit + 0.0, ceil(range.high / unit) * unit + 0.0};
}

void ht_display_choose(const GPtrArray *panels)
{
    g_autoptr(GHashTable) leaders = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) plain = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < panels->len; i++) {
        measure(panels->pdata[i]);
        join_namesake(leaders, panels, i);
    }
    for (guint i = 0; i < panels->len; i++) {
        ht_panel *panel = panels->pdata[i], *before = leader_of(leaders, panel->after);
        if (g_hash_table_contains(leaders, panel))
            continue;
        if (needs_no_stretch(panel))
            g_hash_table_add(plain, panel);
        else if (before && before != panel && !g_hash_table_contains(plain, before) &&
                 look_alike(panel, before) && fits_within(panel, before))
            join(leaders, panel, before);
    }
    /* From the end, so that a leader's own turn comes after those of its followers. */
    for (guint i = panels->len; i-- > 0;) {
        ht_panel *panel = panels->pdata[i], *leader = leader_of(leaders, panel);
        bool integers = has_integers(leader);
        for (int band = 0; band < tones_of(panel); band++)
            panel->ranges[band] = g_hash_table_contains(plain, leader)
                                      ? (ht_range){0, panel->image.white}
                                      : round_out(leader->ranges[band], integers);
    }
}

/* ---- Words ---- */

static void add_range(GString *text, ht_range range)
{
    char low[G_ASCII_DTOSTR_BUF_SIZE], high[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(low, sizeof low, range.low == range.high ? "%.7g" : "%.12g", range.low);
    g_ascii_formatd(high, sizeof high, "%.12g", range.high);
    if (range.low < range.high)
        g_string_append_printf(text, ", %s to %s", low, high);
    else if (range.low == range.high)
        g_string_append_printf(text, ", all %s", low);
}

char *ht_display_describe(const ht_panel *panel)
{
    static const char *const models[] = {[HT_GRAY] = "",
                                         [HT_RGB] = " RGB",
                                         [HT_PALETTE] = " palette",
                                         [HT_CMYK] = " CMYK",
                                         [HT_LAB] = " Lab"};
    const ht_image *image = &panel->image;
    bool is_bit = image->type == HT_UINT8 && image->white == 1 && !panel->unpacked;
    GString *text = g_string_new(is_bit ? "bit" : ht_facts(image->type)->name);
    g_string_append_printf(text, "%s%s", models[image->colour],
                           panel->channels > panel->shown ? " with alpha" : "");
    if (panel->unpacked)
        g_string_append(text, " scaled");
    if (has_labels(panel))
        g_string_append(text, " labels");
    if (is_composite(panel))
        g_string_append(text, panel->shown == 2 ? ", 2 bands as orange and blue" : ", bands 1-3");
    if (panel->channels < image->bands)
        g_string_append_printf(text, is_composite(panel) ? " of %d" : ", of %d bands",
                               image->bands);
    if (is_composite(panel) && panel->shown > 2)
        g_string_append(text, " as RGB");
    int ranges = is_composite(panel) ? panel->shown : image->colour <= HT_RGB;
    for (int band = 0; band < ranges && ht_panel_pixels(panel); band++)
        add_range(text, panel->ranges[band]);
    return g_string_free(text, FALSE);
}

char *ht_display_describe_invalid(const ht_panel *panel)
{
    int64_t pixels = ht_panel_pixels(panel), invalid = 0;
    for (int64_t i = 0; i < pixels; i++)
        invalid += is_invalid(panel, panel->samples + i * panel->channels);
    if (!invalid)
        return g_strdup("");
    return 100 * invalid < pixels ? g_strdup_printf("%d invalid", (int)invalid)
                                  : g_strdup_printf("%d%% invalid", (int)(100 * invalid / pixels));
}

/* ---- Colours: from 0 to 1, before they are clipped ---- */

static double tone(ht_range range, double value)
{
    /* In halves, as the span may be too large for a double. */
    if (range.low < range.high)
        return (value / 2 - range.low / 2) / (range.high / 2 - range.low / 2);
    return isinf(value) ? value : value == 0 ? 0 : 0.5;
}

static void from_lab(const ht_image *image, const double *pixel, double rgb[3])
{
    static const double linear_from_xyz[3][3] = {
        {3.022, -1.6172, -0.4048}, {-0.9437, 1.9161, 0.0276}, {0.0694, -0.229, 1.1596}};
    const ht_type_facts *facts = ht_facts(image->type);
    double unit = ldexp(1, 8 * facts->bytes - 8), chroma[2], xyz[3];
    for (int i = 0; i < 2; i++)
        chroma[i] = facts->is_float ? pixel[i + 1] : (pixel[i + 1] - facts->lowest) / unit - 128;
    double middle = (pixel[0] * (facts->is_float ? 1 : 100 / image->white) + 16) / 116;
    const double curved[3] = {middle + chroma[0] / 500, middle, middle - chroma[1] / 200};
    for (int i = 0; i < 3; i++)
        xyz[i] = curved[i] > 6.0 / 29 ? pow(curved[i], 3) : (116 * curved[i] - 16) * 27 / 24389;
    for (int i = 0; i < 3; i++) {
        const double *row = linear_from_xyz[i];
        double light = row[0] * xyz[0] + row[1] * xyz[1] + row[2] * xyz[2];
        rgb[i] = light > 0.0031308 ? 1.055 * pow(light, 1 / 2.4) - 0.055 : 12.92 * light;
    }
}

/* Hues step by the golden angle, so labels whose numbers are near have colours that are not. */
static void colour_label(double label, double rgb[3])
{
    double hue = label * 0.6180339887498949, light = 0.5 + 0.08 * fmod(fabs(label), 3);
    for (int i = 0; i < 3; i++)
        rgb[i] = label == 0 ? 0 : light + 0.4 * cos(2 * G_PI * (hue - i / 3.0));
}

static void colour_of(const ht_panel *panel, const double *pixel, double rgb[3])
{
    const ht_image *image = &panel->image;
    double alpha = opacity(panel, pixel), gain = image->premultiplied && alpha > 0 ? 1 / alpha : 1;
    for (int i = 0; i < 3; i++) {
        int band = MIN(i, panel->shown - 1);
        if (image->colour == HT_PALETTE) {
            int index = (int)CLAMP(rint(pixel[0]), 0, panel->palette_size - 1);
            rgb[i] = panel->palette[i * panel->palette_size + index] / (double)UINT16_MAX;
        } else if (image->colour == HT_CMYK) {
            rgb[i] = (1 - gain * pixel[i] / image->white) * (1 - gain * pixel[3] / image->white);
        } else {
            rgb[i] = fmin(fmax(tone(panel->ranges[band], gain * pixel[band]), 0), 1);
        }
    }
    if (has_labels(panel))
        colour_label(pixel[0], rgb);
    else if (image->colour == HT_LAB)
        from_lab(image, pixel, rgb);
    else if (panel->shown == 2)
        rgb[1] = (rgb[0] + rgb[2]) / 2;
}

ht_rgb ht_display_pixel(const ht_panel *panel, int64_t x, int64_t y)
{
    const double *pixel =
        panel->samples + (y * ht_extent(&panel->region, HT_X) + x) * panel->channels;
    if (is_invalid(panel, pixel))
        return (x + y) / STRIPE % 2 ? (ht_rgb){192, 0, 192} : (ht_rgb){255, 0, 255};
    double rgb[3], alpha = CLAMP(opacity(panel, pixel), 0, 1);
    double behind = (x / CHECKER + y / CHECKER) % 2 ? 0.6 : 0.8;
    colour_of(panel, pixel, rgb);
    uint8_t levels[3];
    for (int i = 0; i < 3; i++)
        levels[i] = (uint8_t)rint(255 * (alpha * fmin(fmax(rgb[i], 0), 1) + (1 - alpha) * behind));
    return (ht_rgb){levels[0], levels[1], levels[2]};
}
