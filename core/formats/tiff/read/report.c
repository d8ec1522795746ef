/* Builds the JSON that `halotile info` shows. It describes the file as it is stored, so a nodata
 * value is given as the file states it. */
#include <math.h>

#include "base/image.h"
#include "base/type.h"
#include "formats/report.h"
#include "formats/tiff/container/compression.h"
#include "formats/tiff/read/reader.h"

static void set(json_t *object, const char *key, json_t *value)
{
    if (value)
        json_object_set_new(object, key, value);
}

static json_t *text_or_null(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return json_string(valid);
}

/* JSON has no numbers for NaN and the infinities. */
static json_t *number(double value)
{
    if (!isfinite(value))
        return json_string(isnan(value) ? "nan" : value > 0 ? "inf" : "-inf");
    return value == rint(value) && fabs(value) < 1e15 ? json_integer((json_int_t)value)
                                                      : json_real(value);
}

static json_t *numbers(const double *values, int count)
{
    json_t *array = json_array();
    for (int i = 0; i < count; i++)
        json_array_append_new(array, number(values[i]));
    return array;
}

static json_t *size_of(const ht_tiff_page *page)
{
    return json_pack("{sIsI}", "width", (json_int_t)page->width, "height",
                     (json_int_t)page->height);
}

static void report_samples(json_t *report, const ht_input *result)
{
    const ht_image *image = &result->image;
    g_autofree char *axes =
        g_strconcat("xy", image->depth > 1 ? "z" : "", image->frames > 1 ? "t" : "", NULL);
    set(report, "depth", json_integer(image->depth));
    set(report, "frames", json_integer(image->frames));
    set(report, "axes", json_string(axes));
    set(report, "bands", json_integer(image->bands));
    set(report, "type", json_string(ht_facts(image->type)->name));
    set(report, "bits", json_integer(result->bits));
    set(report, "white", number(image->white));
    set(report, "colour", json_string(ht_colour_name(image->colour)));
    if (image->alpha >= 0)
        set(report, "alpha",
            json_pack("{sisb}", "band", image->alpha + 1, "premultiplied", image->premultiplied));
    if (image->has_nodata)
        set(report, "nodata",
            number(ht_tiff_metadata_of(result)->min_is_white
                       ? ldexp(1, result->bits) - 1 - image->nodata
                       : image->nodata));
    set(report, "mask", json_boolean(result->mask));
    if (image->scaled && !image->units->curve) {
        json_t *scales = json_array(), *offsets = json_array();
        for (int band = 0; band < image->bands; band++) {
            json_array_append_new(scales, number(image->units[band].scale));
            json_array_append_new(offsets, number(image->units[band].offset));
        }
        set(report, "scale", scales);
        set(report, "offset", offsets);
    }
    if (image->scaled && image->units->curve)
        set(report, "calibration_curve", json_true());
    if (result->nodata_pixel)
        set(report, "nodata_pixel", numbers(result->nodata_pixel, image->bands));
    if (ht_tiff_find(&ht_tiff_metadata_of(result)->tags, TIFFTAG_ICCPROFILE))
        set(report, "profile", json_string(image->foreign_profile ? "other than sRGB" : "sRGB"));
    if (result->orientation != ORIENTATION_TOPLEFT)
        set(report, "orientation", json_integer(result->orientation));
}

static void report_storage(json_t *report, const ht_tiff_page *page)
{
    static const char *const photometrics[] = {"min-is-white", "min-is-black", "rgb",   "palette",
                                               "mask",         "separated",    "ycbcr", "unknown",
                                               "cielab",       "icclab",       "itulab"};
    if (page->photometric < G_N_ELEMENTS(photometrics))
        set(report, "photometric", json_string(photometrics[page->photometric]));
    set(report, "layout", json_string(page->tiled ? "tiles" : "strips"));
    set(report, "block",
        json_pack("{sIsI}", "width", (json_int_t)page->chunk_width, "height",
                  (json_int_t)page->chunk_height));
    set(report, "planar", json_boolean(page->planar));
    set(report, "compression", json_string(ht_tiff_codec_of(page->compression)->name));
    if (page->predictor > PREDICTOR_NONE)
        set(report, "predictor", json_integer(page->predictor));
}

static json_t *report_ground(const ht_input *result)
{
    enum { KEY_GEOGRAPHIC = 2048, KEY_PROJECTED = 3072, USER_DEFINED = 32767 };
    const ht_tiff_tags *tags = &ht_tiff_metadata_of(result)->tags;
    const ht_tiff_tag *points = ht_tiff_find(tags, HT_TAG_TIEPOINTS);
    json_t *ground = json_object();
    double code = ht_tiff_geo_key(tags, KEY_PROJECTED, ht_tiff_geo_key(tags, KEY_GEOGRAPHIC, 0));
    if (code > 0 && code < USER_DEFINED)
        set(ground, "epsg", number(code));
    if (result->image.georeferenced) {
        set(ground, "transform", numbers(result->image.ground, 6));
        set(ground, "in_degrees", json_boolean(result->image.unit_degrees != 0));
        set(ground, "unit_metres", number(result->image.unit_metres));
    } else if (points) {
        set(ground, "control_points", json_integer(points->count / 6));
    }
    if (ht_tiff_find(tags, HT_TAG_RPC))
        set(ground, "rpc", json_true());
    return ground;
}

static json_t *report_spacing(const ht_tiff_metadata *metadata)
{
    static const char *const axes[] = {"x", "y", "z", "t"};
    json_t *spacing = json_object();
    for (int axis = 0; axis < 4; axis++)
        if (metadata->spacing[axis] > 0)
            set(spacing, axes[axis],
                json_pack("{soso*}", "step", number(metadata->spacing[axis]), "unit",
                          text_or_null(metadata->spacing_units[axis])));
    return spacing;
}

static json_t *report_resolution(const ht_tiff_tags *tags)
{
    json_t *resolution = json_object();
    double across = ht_tiff_number(ht_tiff_find(tags, TIFFTAG_XRESOLUTION), 0, 0);
    double unit = ht_tiff_number(ht_tiff_find(tags, TIFFTAG_RESOLUTIONUNIT), 0, RESUNIT_INCH);
    if (across > 0 && (unit == RESUNIT_INCH || unit == RESUNIT_CENTIMETER)) {
        set(resolution, "x", number(across));
        set(resolution, "y",
            number(ht_tiff_number(ht_tiff_find(tags, TIFFTAG_YRESOLUTION), 0, across)));
        set(resolution, "per", json_string(unit == RESUNIT_INCH ? "inch" : "cm"));
    }
    return resolution;
}

static void set_unless_empty(json_t *object, const char *key, json_t *value)
{
    if (json_object_size(value) + json_array_size(value) > 0)
        json_object_set(object, key, value);
    json_decref(value);
}

static json_t *report_image(const ht_tiff_opened *opened)
{
    const ht_tiff_page *page = opened->source.pages[0];
    json_t *report = size_of(page), *levels = json_array();
    report_samples(report, &opened->image);
    report_storage(report, page);
    set_unless_empty(report, "labels", ht_labels_report(&opened->image));
    if (opened->image.frame_seconds > 0)
        set(report, "frame_seconds", number(opened->image.frame_seconds));
    set_unless_empty(report, "georeferencing", report_ground(&opened->image));
    set_unless_empty(report, "spacing", report_spacing(&opened->metadata));
    set_unless_empty(report, "resolution", report_resolution(&opened->metadata.tags));
    for (const ht_tiff_page *level = opened->series->pages[0]->smaller; level;
         level = level->smaller)
        json_array_append_new(levels, size_of(level));
    set_unless_empty(report, "levels", levels);
    return report;
}

static json_t *report_others(const GArray *pages)
{
    static const char *const roles[] = {[HT_ROLE_THUMBNAIL] = "thumbnail",
                                        [HT_ROLE_LABEL] = "label",
                                        [HT_ROLE_MACRO] = "macro",
                                        [HT_ROLE_OTHER] = "other"};
    json_t *others = json_array();
    for (guint i = 0; i < pages->len; i++) {
        const ht_tiff_page *page = &g_array_index(pages, ht_tiff_page, i);
        if (!roles[page->role])
            continue;
        json_t *other = json_pack("{ss}", "kind", roles[page->role]);
        json_object_update_new(other, size_of(page));
        json_array_append_new(others, other);
    }
    return others;
}

json_t *ht_tiff_report(const ht_reader *base)
{
    const ht_tiff_reader *reader = (const ht_tiff_reader *)base;
    const ht_tiff_contents *contents = &reader->contents;
    json_t *list = json_array();
    for (int64_t i = 0; i < base->count; i++)
        json_array_append_new(list, report_image(&reader->images[i]));
    json_t *report =
        json_pack("{sssbssso}", "kind", contents->maker, "bigtiff", contents->file.bigtiff,
                  "byte_order", contents->file.big_endian ? "big" : "little", "images", list);
    if (contents->set)
        set(report, "files", json_integer(ht_tiff_set_count(contents->set)));
    set_unless_empty(report, "others", report_others(contents->pages));
    set(report, "provenance", text_or_null(contents->provenance));
    return report;
}
