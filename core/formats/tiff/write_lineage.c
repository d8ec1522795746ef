#include "formats/tiff/write_lineage.h"

#include <math.h>

#include "base/image.h"
#include "base/map.h"

ht_write_map ht_write_compose(const double *outer, const double *inner)
{
    ht_write_map both;
    for (int row = 0; row < 6; row += 3)
        for (int k = 0; k < 3; k++)
            both.of[row + k] =
                (k ? 0 : outer[row]) + (outer[row + 1] * inner[k] + outer[row + 2] * inner[3 + k]);
    return both;
}

void ht_write_move(const ht_write_map *map, double *x, double *y)
{
    const double *m = map->of, old_x = *x;
    *x = m[0] + old_x * m[1] + *y * m[2];
    *y = m[3] + old_x * m[4] + *y * m[5];
}

ht_write_map ht_write_to_source(const ht_target *target)
{
    const ht_input *origin = target->origin;
    double across = (double)origin->metadata->full_width / (double)origin->image.width;
    double down = (double)origin->metadata->full_height / (double)origin->image.height;
    return ht_write_compose((double[]){0, across, 0, 0, 0, down}, target->lineage.map);
}

ht_write_map ht_write_from_source(const ht_target *target)
{
    ht_write_map map = ht_write_to_source(target);
    const double *m = map.of, area = m[1] * m[5] - m[2] * m[4];
    return ht_write_compose((double[]){0, m[5] / area, -m[2] / area, 0, -m[4] / area, m[1] / area},
                            (double[]){-m[0], 1, 0, -m[3], 0, 1});
}

bool ht_write_same_spacing(const ht_target *target)
{
    ht_write_map map = ht_write_to_source(target);
    return fabs(map.of[1]) == 1 && map.of[2] == 0 && map.of[4] == 0 && fabs(map.of[5]) == 1;
}

bool ht_write_same_grid(const ht_target *target)
{
    const double *m = target->lineage.map;
    return ht_write_same_spacing(target) && m[0] == 0 && m[3] == 0 && m[1] > 0 && m[5] > 0;
}

bool ht_write_same_frame(const ht_target *target)
{
    const ht_tiff_metadata *source = target->origin->metadata;
    return ht_write_same_grid(target) && target->image.width == source->full_width &&
           target->image.height == source->full_height;
}

bool ht_write_same_planes(const ht_target *target)
{
    const ht_image *source = &target->origin->image;
    return target->image.depth == source->depth && target->image.frames == source->frames;
}

int ht_write_source_band(const ht_target *target, int band)
{
    int source = target->lineage.bands ? target->lineage.bands[band] : band;
    return source < target->origin->image.bands ? source : -1;
}

int ht_write_source_channel(const ht_target *target, const ht_write_format *format, int channel)
{
    int band = ht_write_source_band(target, channel * format->samples);
    bool alike = format->samples == target->origin->metadata->samples;
    return band >= 0 && alike ? band / format->samples : -1;
}

bool ht_write_same_bands(const ht_target *target)
{
    for (int band = 0; band < target->image.bands; band++)
        if (ht_write_source_band(target, band) != band)
            return false;
    return target->image.bands == target->origin->image.bands;
}

bool ht_write_same_samples(const ht_target *target)
{
    const ht_image *now = &target->image, *then = &target->origin->image;
    bool same_nodata =
        now->has_nodata == then->has_nodata && (!now->has_nodata || now->nodata == then->nodata ||
                                                (isnan(now->nodata) && isnan(then->nodata)));
    return target->lineage.same_values && !target->lineage.rescaled && now->type == then->type &&
           same_nodata && ht_write_same_frame(target) && ht_write_same_planes(target);
}

bool ht_write_same_colours(const ht_target *target)
{
    const ht_image *now = &target->image, *then = &target->origin->image;
    /* A step drops the profile if it converts the colours, or makes another quantity of them. */
    if (now->colour != then->colour || now->linear || (then->profile && !now->profile))
        return false;
    int colours = ht_colour_bands(now->colour);
    for (int band = 0; band < MIN(colours, now->bands); band++) {
        int source = ht_write_source_band(target, band);
        if (source >= 0 && source != band)
            return false;
    }
    return true;
}

void ht_write_respace(const ht_target *target, double *x, double *y)
{
    ht_write_map map = ht_write_to_source(target);
    ht_map_respace(map.of, x, y);
}

bool ht_write_pixel_metres(const ht_target *target, double size[2])
{
    const ht_input *origin = target->origin;
    const ht_tiff_tags *tags = &origin->metadata->tags;
    if (origin->image.voxel[0] > 0 && origin->image.voxel[1] > 0) {
        /* A voxel is that of the level that was read. */
        size[0] = origin->image.voxel[0] * (double)origin->image.width /
                  (double)origin->metadata->full_width;
        size[1] = origin->image.voxel[1] * (double)origin->image.height /
                  (double)origin->metadata->full_height;
    } else {
        double unit = ht_tiff_number(ht_tiff_find(tags, TIFFTAG_RESOLUTIONUNIT), 0, RESUNIT_INCH);
        double metres = unit == RESUNIT_INCH ? 0.0254 : unit == RESUNIT_CENTIMETER ? 0.01 : 0;
        double across = ht_tiff_number(ht_tiff_find(tags, TIFFTAG_XRESOLUTION), 0, 0);
        size[0] = metres / across;
        size[1] = metres / ht_tiff_number(ht_tiff_find(tags, TIFFTAG_YRESOLUTION), 0, across);
    }
    if (!(isnormal(size[0]) && isnormal(size[1]) && size[0] > 0 && size[1] > 0))
        return false;
    ht_write_respace(target, &size[0], &size[1]);
    return true;
}

bool ht_write_is_swapped(const ht_tiff_metadata *source)
{
    return source->big_endian != (G_BYTE_ORDER == G_BIG_ENDIAN);
}
