/* Rewrites ImageJ's description, whose lines of key=value give a stack its axes and calibration.
 * The sizes are written anew, and each other line stays if it is still true. */
#include <math.h>
#include <string.h>

#include "formats/target.h"
#include "formats/tiff/carry/carry.h"
#include "formats/tiff/carry/imagej_binary.h"
#include "formats/tiff/meta/calibration.h"
#include "formats/tiff/meta/descriptions.h"

#define HEADING "ImageJ=1.11a" /* the version that tifffile claims too */

static bool is_one_of(const char *line, const char *const *keys)
{
    size_t length = strcspn(line, "=");
    for (; *keys; keys++)
        if (strlen(*keys) == length && strncmp(line, *keys, length) == 0)
            return true;
    return false;
}

#define IS_ONE_OF(line, ...) is_one_of(line, (const char *const[]){__VA_ARGS__, NULL})

static bool is_calibration(const char *line)
{
    return IS_ONE_OF(line, "cf", "c0", "c1", "c2", "c3", "c4", "zeroclip");
}

/* Whether the source's calibration function gives the values of the output's samples. */
static bool keeps_calibration(const ht_target *target)
{
    const ht_image *now = &target->image, *then = &target->origin->image;
    bool same_shift = ht_tiff_imagej_shift(now->type) == ht_tiff_imagej_shift(then->type);
    bool is_identity = !then->scaled && !now->scaled && now->type == then->type;
    return !target->lineage.rescaled && (is_identity || (now->scaled && same_shift));
}

static const char *unit_of(const ht_band_label *labels, int band)
{
    return labels && band >= 0 ? labels[band].unit : NULL;
}

bool ht_tiff_imagej_keeps_unit(const ht_target *target)
{
    for (int band = 0; band < target->image.bands; band++) {
        const char *unit = unit_of(target->labels, band);
        if (unit && g_strcmp0(unit, unit_of(target->origin->labels, 0)) != 0)
            return false;
    }
    return ht_tiff_is_imagej(ht_tiff_origin_metadata(target)->description) &&
           target->lineage.same_meaning && !target->lineage.new_units;
}

static bool line_holds(const char *line, const ht_tiff_output *image)
{
    const ht_target *target = image->target;
    if (!*line || IS_ONE_OF(line, "images", "channels", "slices", "frames", "order"))
        return false;
    if (IS_ONE_OF(line, "hyperstack"))
        return ht_tiff_layer_pages(image->pixels) > 1;
    if (IS_ONE_OF(line, "mode"))
        return ht_tiff_layer_channels(image->pixels) > 1 || ht_target_same_bands(target);
    if (IS_ONE_OF(line, "min", "max"))
        return ht_target_same_samples(target) && !target->joined &&
               ht_target_origin_band(target, 0) == 0;
    if (is_calibration(line))
        return keeps_calibration(target);
    if (IS_ONE_OF(line, "vunit"))
        return ht_tiff_imagej_keeps_unit(target);
    if (IS_ONE_OF(line, "info"))
        return !image->storage.essential;
    if (IS_ONE_OF(line, "unit", "yunit"))
        return !ht_target_has_new_pixel(target);
    if (IS_ONE_OF(line, "spacing", "zunit"))
        return !target->lineage.new_voxel;
    if (IS_ONE_OF(line, "finterval", "tunit", "fps"))
        return !target->lineage.new_interval;
    if (IS_ONE_OF(line, "zorigin"))
        return !target->some_planes;
    if (IS_ONE_OF(line, "xorigin", "yorigin"))
        return ht_target_same_grid(target);
    return true;
}

static const char *value_of(const char *description, const char *key)
{
    g_autofree char *start = g_strdup_printf("\n%s=", key);
    const char *found = strstr(description, start);
    return found ? found + strlen(start) : NULL;
}

static void add_count(GString *text, const char *key, int64_t count)
{
    if (count > 1)
        g_string_append_printf(text, "%s=%" PRId64 "\n", key, count);
}

/* The origin of calibrated coordinates is given in pixels. */
static void add_moved_origin(GString *text, const char *old, const ht_target *target)
{
    const char *old_x = value_of(old, "xorigin"), *old_y = value_of(old, "yorigin");
    if ((!old_x && !old_y) || target->lineage.resliced || ht_target_same_grid(target))
        return;
    double x = old_x ? g_ascii_strtod(old_x, NULL) : 0, y = old_y ? g_ascii_strtod(old_y, NULL) : 0;
    ht_affine map = ht_target_from_origin(target);
    ht_affine_apply(&map, &x, &y);
    char digits[2][G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append_printf(text, "xorigin=%s\nyorigin=%s\n",
                           g_ascii_dtostr(digits[0], sizeof digits[0], x),
                           g_ascii_dtostr(digits[1], sizeof digits[1], y));
}

static void add_number(GString *text, const char *key, double value)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append_printf(text, "%s=%s\n", key,
                           g_ascii_formatd(digits, sizeof digits, "%.15g", value));
}

/* ImageJ has one function for all channels, and applies it only if the values have a unit. */
static void add_straight_line(GString *text, const ht_image *image)
{
    const ht_units *units = image->units;
    double shift = ht_tiff_imagej_shift(image->type);
    if (!image->scaled || isnan(shift) || value_of(text->str, "c0"))
        return;
    for (int band = 0; band < image->bands; band++)
        if (units[band].curve || units[band].scale != units->scale ||
            units[band].offset != units->offset)
            return;
    g_string_append(text, "cf=0\n");
    add_number(text, "c0", units->offset - units->scale * shift);
    add_number(text, "c1", units->scale);
}

/* ImageJ has one unit for all channels. It reads the description as Java's properties, in ASCII. */
static void add_unit(GString *text, const ht_target *target)
{
    const char *unit = unit_of(target->labels, 0);
    for (int band = 1; band < target->image.bands; band++)
        if (g_strcmp0(unit_of(target->labels, band), unit) != 0)
            unit = NULL;
    if (value_of(text->str, "vunit") || (!unit && !value_of(text->str, "cf")))
        return;
    g_autofree gunichar2 *letters =
        g_utf8_to_utf16(unit ? unit : "Gray Value", -1, NULL, NULL, NULL);
    g_string_append(text, "vunit=");
    for (const gunichar2 *at = letters; *at; at++)
        g_string_append_printf(text, *at > '~' || *at == '\\' ? "\\u%04X" : "%c", *at);
    g_string_append_c(text, '\n');
}

/* The resolution tags have the steps along x and y, in this unit. */
static void add_voxel(GString *text, const double voxel[3])
{
    if (voxel[0] > 0 && voxel[1] > 0)
        g_string_append(text, "unit=micron\n");
    else if (voxel[2] > 0)
        g_string_append(text, "zunit=micron\n");
    if (voxel[2] > 0)
        add_number(text, "spacing", 1e6 * voxel[2]);
}

/* Returns the description that ImageJ would have given to another maker's source, less its
 * sizes. */
static char *describe_other_maker(const ht_tiff_output *image)
{
    const ht_tiff_metadata *source = ht_tiff_origin_metadata(image->target);
    GString *text = g_string_new(HEADING "\nhyperstack=true\n");
    add_voxel(text, image->target->image.voxel);
    if (source->spacing[3] > 0 && image->target->image.frames > 1) {
        bool in_milliseconds = g_strcmp0(source->spacing_units[3], "ms") == 0;
        add_number(text, "finterval", source->spacing[3] / (in_milliseconds ? 1000 : 1));
    }
    return g_string_free(text, false);
}

static void describe(ht_tiff_ifd *directory, const ht_tiff_output *image)
{
    const ht_image *described = &image->target->image;
    const char *old = ht_tiff_origin_metadata(image->target)->description;
    g_autofree char *made = ht_tiff_is_imagej(old) ? NULL : describe_other_maker(image);
    old = made ? made : old;
    int channels = ht_tiff_layer_channels(image->pixels);
    g_auto(GStrv) lines = g_strsplit_set(old, "\r\n", -1);
    /* Bio-Formats names no version, and ImageJ then shows no LUT but the first channel's. */
    g_autoptr(GString) text = g_string_new(g_str_equal(lines[0], "ImageJ=") ? HEADING : lines[0]);
    g_string_append_c(text, '\n');
    add_count(text, "images", ht_tiff_layer_pages(image->pixels));
    add_count(text, "channels", channels);
    add_count(text, "slices", described->depth);
    add_count(text, "frames", described->frames);
    bool gains_channels = channels > 1 && !value_of(old, "channels");
    bool gains_frames = described->frames > 1 && !value_of(old, "frames");
    bool gains_slices = described->depth > 1 && channels > 1 && !value_of(old, "slices");
    if ((gains_channels || gains_frames || gains_slices) && !value_of(old, "hyperstack"))
        g_string_append(text, "hyperstack=true\n");
    if (gains_channels && !value_of(old, "mode"))
        g_string_append(text, "mode=composite\n");
    for (char **line = lines + 1; *line; line++)
        if (line_holds(*line, image))
            g_string_append_printf(text, "%s\n", *line);
    if (image->target->lineage.new_voxel)
        add_voxel(text, described->voxel);
    add_moved_origin(text, old, image->target);
    add_straight_line(text, described);
    add_unit(text, image->target);
    if (image->target->frame_seconds > 0 && !value_of(text->str, "finterval") &&
        !value_of(text->str, "tunit"))
        add_number(text, "finterval", image->target->frame_seconds);
    ht_tiff_ifd_set_text(directory, TIFFTAG_IMAGEDESCRIPTION, text->str);
}

void ht_tiff_carry_imagej(ht_tiff_ifd *directory, const ht_tiff_layout *layout,
                          const ht_tiff_output *image)
{
    describe(directory, image);
    ht_tiff_carry_imagej_binary(directory, layout, image);
}
