/* A band's scale may come from ImageJ's calibration, GeoTIFF's vertical scale or GDAL's metadata.
 * Each of those overrides the one before it. */
#include "formats/tiff/meta/values.h"

#include <math.h>
#include <string.h>

#include "base/type.h"
#include "formats/tiff/meta/ground.h"
#include "formats/tiff/meta/stack.h"

enum { KEY_VERTICAL_SYSTEM = 4096, KEY_VERTICAL_UNIT = 4099 };

/* ---- Nodata ---- */

bool ht_tiff_parse_nodata(const char *text, double *value)
{
    /* Writers have used a decimal comma, and Microsoft's 1.#INF, 1.#QNAN and -1.#IND. */
    g_autofree char *number = g_strdelimit(g_strndup(text, 400), ",", '.');
    char *end;
    *value = g_ascii_strtod(number, &end);
    if (*end == '#')
        *value = g_str_has_prefix(end, "#INF") ? *value * INFINITY : NAN;
    return end != number;
}

bool ht_tiff_fit_nodata(ht_type type, int bits, double *value)
{
    const ht_type_facts *facts = ht_facts(type);
    if (!facts->is_float) {
        /* With 64 bits the largest value is no double, so the power of two above it stands for
         * it. */
        double span = ldexp(1, bits - facts->is_signed);
        return *value == rint(*value) && *value <= span - 1 &&
               *value >= (facts->is_signed ? -span : 0);
    }
    if (!isfinite(*value))
        return true;
    /* The largest float is often printed with too few digits, and so a little beyond itself. */
    if (fabs(*value) > facts->highest * (1 + 1e-5))
        return false;
    *value = ht_sample_round(type, CLAMP(*value, facts->lowest, facts->highest));
    return true;
}

/* GDAL's NODATA_VALUES: a pixel is invalid if every band has its value. NULL unless all fit. */
static double *parse_nodata_pixel(const char *text, const ht_input *of)
{
    g_auto(GStrv) words = g_strsplit_set(text, " \t\n,", -1);
    g_autofree double *values = g_new(double, g_strv_length(words));
    int count = 0;
    for (char **word = words; *word; word++) {
        if (!**word)
            continue;
        if (!ht_tiff_parse_nodata(*word, &values[count]) ||
            !ht_tiff_fit_nodata(of->image.type, of->bits, &values[count]))
            return NULL;
        count++;
    }
    return count == of->image.bands ? g_steal_pointer(&values) : NULL;
}

/* ---- Units ---- */

/* The length of a unit as GDAL, netCDF and EPSG spell it, or 0 if it is no length. */
static double metres_of(const char *unit)
{
    static const struct {
        const char *pattern;
        double metres;
    } lengths[] = {
        {"m|met(re|er)s?", 1},
        {"dm|decimet(re|er)s?", 0.1},
        {"cm|centimet(re|er)s?", 0.01},
        {"mm|millimet(re|er)s?", 0.001},
        {"km|kilomet(re|er)s?", 1000},
        {"ft|f(oo|ee)t|int(l|ernational)\\W*(ft|f(oo|ee)t)", 0.3048},
        {"(us\\W*(survey)?|survey)\\W*(ft|f(oo|ee)t)|(ft|f(oo|ee)t)\\W*us\\W*(survey)?\\W*",
         1200.0 / 3937},
        {"in|inch(es)?", 0.0254},
        {"yd|yards?", 0.9144},
        {"fath(oms?)?", 1.8288},
    };
    g_autofree char *plain = g_strstrip(g_strdelimit(g_ascii_strdown(unit, -1), "_", ' '));
    for (size_t i = 0; i < G_N_ELEMENTS(lengths); i++) {
        g_autofree char *whole = g_strdup_printf("^(%s)$", lengths[i].pattern);
        if (g_regex_match_simple(whole, plain, G_REGEX_RAW, 0))
            return lengths[i].metres;
    }
    return 0;
}

/* Sentinel-2 products since 2022 add 1,000 to each count, and say so only in these items. */
static bool is_sentinel_offset(const xmlNode *item)
{
    return ht_xml_has(item, "name", "BOA_ADD_OFFSET") ||
           ht_xml_has(item, "name", "RADIO_ADD_OFFSET");
}

bool ht_tiff_item_is_packing(const xmlNode *item)
{
    return ht_xml_has(item, "role", "scale") || ht_xml_has(item, "role", "offset") ||
           is_sentinel_offset(item);
}

/* What the items say of one band, or of the whole file. A number is NaN until one is read. */
typedef struct stated {
    double scale, offset, sentinel_offset;
    const xmlNode *name, *unit; /* NULL, or the items */
    bool thematic;
} stated;

static void read_item(const xmlNode *item, stated *into)
{
    const char *text = ht_xml_text(item);
    double number;
    if (ht_xml_has(item, "role", "unittype") && *text)
        into->unit = item;
    if (ht_xml_has(item, "role", "description") && *text)
        into->name = item;
    if (ht_xml_has(item, "name", "LAYER_TYPE"))
        into->thematic = g_ascii_strcasecmp(text, "thematic") == 0;
    if (!ht_tiff_item_is_packing(item) || !ht_tiff_parse_nodata(text, &number) || !isfinite(number))
        return;
    if (is_sentinel_offset(item))
        into->sentinel_offset = number;
    else if (ht_xml_has(item, "role", "offset"))
        into->offset = number;
    else if (number != 0)
        into->scale = number;
}

/* Returns an entry for each band, and a last one for the file. Their items belong to the
 * document. */
static stated *read_items(const xmlDoc *document, int bands, const char **nodata_pixel)
{
    stated *all = g_new(stated, bands + 1);
    for (int i = 0; i <= bands; i++)
        all[i] = (stated){.scale = NAN, .offset = NAN, .sentinel_offset = NAN};
    for (const xmlNode *item = document ? xmlDocGetRootElement(document)->children : NULL; item;
         item = item->next) {
        if (!ht_xml_is_element(item, "Item"))
            continue;
        const char *sample = ht_xml_attribute(item, "sample");
        int64_t band = sample ? g_ascii_strtoll(sample, NULL, 10) : bands;
        if (!sample || (band >= 0 && band < bands))
            read_item(item, &all[band]);
        if (!sample && ht_xml_has(item, "name", "NODATA_VALUES"))
            *nodata_pixel = ht_xml_text(item);
    }
    return all;
}

bool ht_tiff_has_vertical_scale(const ht_tiff_tags *tags, int bands)
{
    const ht_tiff_tag *tie = ht_tiff_find(tags, HT_TAG_TIEPOINTS);
    return bands == 1 && tie && tie->count >= 6 &&
           ht_tiff_number(ht_tiff_find(tags, HT_TAG_PIXEL_SCALE), 2, 0) != 0 &&
           (ht_tiff_geo_key(tags, KEY_VERTICAL_SYSTEM, 0) != 0 ||
            ht_tiff_geo_key(tags, KEY_VERTICAL_UNIT, 0) != 0);
}

static void read_vertical_scale(const ht_tiff_tags *tags, ht_units *units)
{
    const ht_tiff_tag *tie = ht_tiff_find(tags, HT_TAG_TIEPOINTS);
    double scale = ht_tiff_number(ht_tiff_find(tags, HT_TAG_PIXEL_SCALE), 2, 0);
    double offset = ht_tiff_number(tie, 5, 0) - ht_tiff_number(tie, 2, 0) * scale;
    if (isfinite(scale) && isfinite(offset)) {
        units->scale = scale;
        units->offset = offset;
    }
}

/* Returns whether the band takes Sentinel-2's offset, which any other statement overrides. */
static bool apply_stated(const stated *band, const stated *file, ht_units *units)
{
    if (band->unit)
        units->metres = metres_of(ht_xml_text(band->unit));
    double scale = isnan(band->scale) ? 1 : band->scale;
    double offset = isnan(band->offset) ? 0 : band->offset;
    double added = isnan(band->sentinel_offset) ? file->sentinel_offset : band->sentinel_offset;
    if (scale != 1 || offset != 0) {
        *units = (ht_units){.scale = scale, .offset = offset, .metres = units->metres};
        return false;
    }
    if (isnan(added) || added == 0)
        return false;
    units->offset = added;
    return true;
}

/* Returns whether any band takes Sentinel-2's offset. */
static bool find_units(ht_tiff_file *file, const ht_tiff_tags *tags, const stated *all,
                       ht_image *image)
{
    ht_units *units = ht_tiff_file_keep(file, g_new(ht_units, image->bands));
    double height_unit = ht_tiff_height_unit(tags);
    bool sentinel = false;
    for (int band = 0; band < image->bands; band++) {
        units[band] =
            image->units ? image->units[band] : (ht_units){.scale = 1, .metres = height_unit};
        if (ht_tiff_has_vertical_scale(tags, image->bands))
            read_vertical_scale(tags, &units[band]);
        sentinel |= apply_stated(&all[band], &all[image->bands], &units[band]);
        image->scaled |= ht_units_are_packed(&units[band]);
    }
    image->units = units;
    return sentinel;
}

/* Adds to the labels that a microscope's description has given. Its names come first. */
static void find_labels(ht_tiff_file *file, const stated *all, ht_input *result)
{
    ht_band_label *labels = NULL;
    for (int band = 0, bands = result->image.bands; band < bands; band++) {
        if (!all[band].name && !all[band].unit)
            continue;
        if (!labels)
            result->labels = labels = ht_tiff_file_keep(
                file, result->labels ? g_memdup2(result->labels, bands * sizeof *labels)
                                     : g_new0(ht_band_label, bands));
        if (all[band].name && !labels[band].name)
            labels[band].name = ht_tiff_file_keep(file, ht_xml_item_text(all[band].name));
        if (all[band].unit)
            labels[band].unit = ht_tiff_file_keep(file, ht_xml_item_text(all[band].unit));
    }
}

void ht_tiff_find_values(ht_tiff_file *file, const ht_source_options *options, ht_input *result)
{
    ht_image *image = &result->image;
    const ht_tiff_tags *tags = &ht_tiff_metadata_of(result)->tags;
    const ht_tiff_tag *tag = ht_tiff_find(tags, HT_TAG_GDAL_METADATA);
    xmlDoc *document = tag ? ht_xml_parse(tag->data) : NULL;
    const char *pixel_text = NULL;
    g_autofree stated *all = read_items(document, image->bands, &pixel_text);
    bool sentinel = find_units(file, tags, all, image);
    find_labels(file, all, result);
    bool thematic = true;
    for (int band = 0; band < image->bands; band++)
        thematic &= all[band].thematic;
    if (thematic)
        image->classes = image->categorical = true;

    bool is_open = options->nodata_choice == HT_NODATA_AUTO;
    double *pixel = pixel_text && is_open ? parse_nodata_pixel(pixel_text, result) : NULL;
    if (pixel) {
        /* As in GDAL, it takes the place of a value for single samples. */
        result->nodata_pixel = ht_tiff_file_keep(file, pixel);
        image->has_nodata = false;
        image->nodata = 0;
        image->may_be_invalid = true;
    } else if (sentinel && is_open && !image->has_nodata && options->unscale != HT_NEVER) {
        /* Those products keep the count 0 for no data. With the offset it would pass for data. */
        image->has_nodata = image->may_be_invalid = true;
    }
    xmlFreeDoc(document);
}
