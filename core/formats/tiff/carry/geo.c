/* Updates GeoTIFF's transform, control points and RPCs after a change of geometry, and what GeoTIFF
 * says about heights after a change of values. */
#include <math.h>
#include <string.h>

#include "formats/target.h"
#include "formats/tiff/carry/carry.h"
#include "formats/tiff/meta/values.h"

enum { RASTER_TYPE_KEY = 1025, PIXEL_IS_POINT = 2, TIEPOINT_VALUES = 6, TERMS = 20 };
enum { KEY_WORDS = 4, FIRST_VERTICAL_KEY = 4096, LAST_VERTICAL_KEY = 4099 };

/* The RPC tag. Of each pair, the line (y) comes first and the sample (x) second. */
typedef struct rpcs {
    double errors[2];
    double offsets[2], ground_offsets[3];
    double scales[2], ground_scales[3];
    struct {
        double numerator[TERMS], denominator[TERMS];
    } ratios[2];
} rpcs;

/* Returns the same map, between coordinates that have 0 at the centre of the first pixel. */
static ht_affine between_centres(const ht_affine *map)
{
    ht_affine from_centres = ht_affine_compose(map->of, (double[]){0.5, 1, 0, 0.5, 0, 1});
    return ht_affine_compose((double[]){-0.5, 1, 0, -0.5, 0, 1}, from_centres.of);
}

static bool pixel_is_point(const ht_tiff_tags *tags)
{
    return ht_tiff_geo_key(tags, RASTER_TYPE_KEY, 0) == PIXEL_IS_POINT;
}

static bool keeps_vertical_system(const ht_target *target)
{
    return !target->lineage.new_units;
}

/* Whether the source's vertical scale and offset would misstate the result's samples. GDAL applies
 * them only to an image of one band, so that is also so if one band was picked from several. */
static bool loses_vertical_scale(const ht_target *target)
{
    return ht_tiff_has_vertical_scale(&ht_tiff_origin_metadata(target)->tags, 1) &&
           (target->lineage.rescaled || !keeps_vertical_system(target) ||
            (target->origin->image.bands > 1 && target->image.bands == 1));
}

static void remove_vertical_system(ht_tiff_ifd *directory, const ht_tiff_tags *tags)
{
    const ht_tiff_tag *tag = ht_tiff_find(tags, HT_TAG_GEO_KEYS);
    if (!tag || tag->type != TIFF_SHORT || tag->count < KEY_WORDS)
        return;
    /* The header's last word counts the keys. Values of several words may follow the keys, at fixed
     * places, so the directory shrinks only if there are none. */
    g_autofree uint16_t *words = g_memdup2(tag->data, tag->count * sizeof *words);
    int64_t end = MIN(tag->count / KEY_WORDS, words[3] + 1) * KEY_WORDS, kept = KEY_WORDS;
    for (int64_t at = KEY_WORDS; at < end; at += KEY_WORDS) {
        if (words[at] >= FIRST_VERTICAL_KEY && words[at] <= LAST_VERTICAL_KEY)
            continue;
        memmove(&words[kept], &words[at], KEY_WORDS * sizeof *words);
        kept += KEY_WORDS;
    }
    if (kept == end)
        return;
    words[3] = (uint16_t)(kept / KEY_WORDS - 1);
    ht_tiff_ifd_set(directory, HT_TAG_GEO_KEYS, TIFF_SHORT, end < tag->count ? tag->count : kept,
                    words);
}

/* A pixel of 30 m times 0.7 / 30 misses 0.7 by its last bit. Returns the short decimal that a size
 * was meant to be, or else the size itself. */
static double tidy(double size)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    double meant = g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.12g", size), NULL);
    return fabs(meant - size) <= 0x1p-50 * fabs(size) ? meant : size;
}

static void move_transform(ht_tiff_ifd *directory, const ht_target *target)
{
    const ht_tiff_tags *tags = &ht_tiff_origin_metadata(target)->tags;
    ht_affine map = ht_affine_compose(target->origin->image.ground, target->lineage.map);
    for (int i = 0; i < 6 && !ht_target_same_spacing(target); i++)
        map.of[i] = i % 3 ? tidy(map.of[i]) : map.of[i];
    if (pixel_is_point(tags))
        map = ht_affine_compose(map.of, (double[]){0.5, 1, 0, 0.5, 0, 1});
    const double *g = map.of;

    const ht_tiff_tag *tiepoint = ht_tiff_find(tags, HT_TAG_TIEPOINTS);
    const ht_tiff_tag *matrix = ht_tiff_find(tags, HT_TAG_TRANSFORMATION);
    double z_scale =
        ht_tiff_number(ht_tiff_find(tags, HT_TAG_PIXEL_SCALE), 2, ht_tiff_number(matrix, 10, 0));
    double z_offset = ht_tiff_number(tiepoint, 5, ht_tiff_number(matrix, 11, 0)) -
                      ht_tiff_number(tiepoint, 2, 0) * z_scale;
    if (loses_vertical_scale(target))
        z_scale = z_offset = 0;
    ht_tiff_ifd_remove(directory, HT_TAG_PIXEL_SCALE);
    ht_tiff_ifd_remove(directory, HT_TAG_TIEPOINTS);
    ht_tiff_ifd_remove(directory, HT_TAG_TRANSFORMATION);
    if (g[1] > 0 && g[2] == 0 && g[4] == 0 && g[5] < 0) {
        ht_tiff_ifd_set(directory, HT_TAG_PIXEL_SCALE, TIFF_DOUBLE, 3,
                        (double[]){g[1], -g[5], z_scale});
        ht_tiff_ifd_set(directory, HT_TAG_TIEPOINTS, TIFF_DOUBLE, TIEPOINT_VALUES,
                        (double[]){0, 0, 0, g[0], g[3], z_offset});
    } else {
        const double rows[4][4] = {
            {g[1], g[2], 0, g[0]}, {g[4], g[5], 0, g[3]}, {0, 0, z_scale, z_offset}, {0, 0, 0, 1}};
        ht_tiff_ifd_set(directory, HT_TAG_TRANSFORMATION, TIFF_DOUBLE, 16, rows);
    }
}

static void move_control_points(ht_tiff_ifd *directory, const ht_target *target)
{
    const ht_tiff_tags *tags = &ht_tiff_origin_metadata(target)->tags;
    const ht_tiff_tag *old = ht_tiff_find(tags, HT_TAG_TIEPOINTS);
    if (!old || old->count < TIEPOINT_VALUES)
        return;
    ht_affine map = ht_target_from_origin(target);
    if (pixel_is_point(tags))
        map = between_centres(&map);
    double *values = ht_tiff_ifd_reserve(directory, HT_TAG_TIEPOINTS, TIFF_DOUBLE, old->count);
    for (int64_t i = 0; i < old->count; i++)
        values[i] = ht_tiff_number(old, i, 0);
    for (int64_t i = 0; i + TIEPOINT_VALUES <= old->count; i += TIEPOINT_VALUES)
        ht_affine_apply(&map, &values[i], &values[i + 1]);
}

static bool have_one_denominator(const rpcs *model)
{
    for (int term = 0; term < TERMS; term++)
        if (model->ratios[0].denominator[term] != model->ratios[1].denominator[term])
            return false;
    return true;
}

/* Makes `axis` of the model row[0] + row[1] sample + row[2] line of the old one. A sum of two
 * ratios is a ratio of cubics only if they have one denominator. */
static bool mix_axis(rpcs *model, int axis, const rpcs *old, const double *row)
{
    double of_sample = row[1] * old->scales[1], of_line = row[2] * old->scales[0];
    if (of_sample != 0 && of_line != 0 && !have_one_denominator(old))
        return false;
    double scale = fabs(of_sample) + fabs(of_line);
    model->offsets[axis] = row[0] + row[1] * old->offsets[1] + row[2] * old->offsets[0];
    model->scales[axis] = scale;
    model->ratios[axis] = old->ratios[of_sample != 0];
    for (int term = 0; term < TERMS; term++)
        model->ratios[axis].numerator[term] = of_sample / scale * old->ratios[1].numerator[term] +
                                              of_line / scale * old->ratios[0].numerator[term];
    return scale > 0;
}

static bool move_rpcs(const ht_target *target, const ht_tiff_tag *tag, rpcs *model)
{
    rpcs old;
    if (tag->type != TIFF_DOUBLE || tag->count != sizeof old / sizeof(double))
        return false;
    memcpy(&old, tag->data, sizeof old);
    *model = old;
    ht_affine corners = ht_target_from_origin(target), map = between_centres(&corners);
    return mix_axis(model, 0, &old, map.of + 3) && mix_axis(model, 1, &old, map.of);
}

bool ht_tiff_loses_rpcs(const ht_target *target)
{
    const ht_tiff_tag *tag = ht_tiff_find(&ht_tiff_origin_metadata(target)->tags, HT_TAG_RPC);
    rpcs model;
    return tag && !ht_target_same_grid(target) && !move_rpcs(target, tag, &model);
}

void ht_tiff_carry_geo(ht_tiff_ifd *directory, const ht_target *target)
{
    bool moved = !ht_target_same_grid(target), georeferenced = target->origin->image.georeferenced;
    if (!keeps_vertical_system(target))
        remove_vertical_system(directory, &ht_tiff_origin_metadata(target)->tags);
    if (georeferenced && (moved || loses_vertical_scale(target)))
        move_transform(directory, target);
    if (!moved)
        return;
    if (!georeferenced)
        move_control_points(directory, target);

    const ht_tiff_tag *tag = ht_tiff_find(&ht_tiff_origin_metadata(target)->tags, HT_TAG_RPC);
    rpcs model;
    if (tag && move_rpcs(target, tag, &model))
        ht_tiff_ifd_set(directory, HT_TAG_RPC, TIFF_DOUBLE, tag->count, &model);
    else
        ht_tiff_ifd_remove(directory, HT_TAG_RPC);
}
