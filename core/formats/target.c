/* The answers come from the target's lineage, and from comparing its ht_image with the origin's. */
#include "formats/target.h"

#include <math.h>
#include <string.h>

#include "base/image.h"
#include "base/map.h"

ht_affine ht_affine_compose(const double *outer, const double *inner)
{
    ht_affine both;
    memcpy(both.of, outer, sizeof both.of);
    ht_map_compose(both.of, inner);
    /* Adding zero turns -0 into 0, so that a flipped image's tags have no negative zeros. */
    for (int row = 0; row < 6; row += 3) {
        both.of[row + 1] += 0.0;
        both.of[row + 2] += 0.0;
    }
    return both;
}

void ht_affine_apply(const ht_affine *map, double *x, double *y)
{
    const double *m = map->of, old_x = *x;
    *x = m[0] + old_x * m[1] + *y * m[2];
    *y = m[3] + old_x * m[4] + *y * m[5];
}

static int64_t full_width(const ht_input *origin)
{
    return origin->full_width ? origin->full_width : origin->image.width;
}

static int64_t full_height(const ht_input *origin)
{
    return origin->full_height ? origin->full_height : origin->image.height;
}

static ht_affine to_origin(const ht_target *target)
{
    const ht_input *origin = target->origin;
    double across = (double)full_width(origin) / (double)origin->image.width;
    double down = (double)full_height(origin) / (double)origin->image.height;
    return ht_affine_compose((double[]){0, across, 0, 0, 0, down}, target->lineage.map);
}

ht_affine ht_target_from_origin(const ht_target *target)
{
    ht_affine map = to_origin(target);
    const double *m = map.of, area = m[1] * m[5] - m[2] * m[4];
    return ht_affine_compose((double[]){0, m[5] / area, -m[2] / area, 0, -m[4] / area, m[1] / area},
                             (double[]){-m[0], 1, 0, -m[3], 0, 1});
}

bool ht_target_same_spacing(const ht_target *target)
{
    ht_affine map = to_origin(target);
    return !target->lineage.resliced && fabs(map.of[1]) == 1 && map.of[2] == 0 && map.of[4] == 0 &&
           fabs(map.of[5]) == 1;
}

bool ht_target_same_grid(const ht_target *target)
{
    const double *m = target->lineage.map;
    return ht_target_same_spacing(target) && m[0] == 0 && m[3] == 0 && m[1] > 0 && m[5] > 0;
}

bool ht_target_same_frame(const ht_target *target)
{
    return ht_target_same_grid(target) && target->image.width == full_width(target->origin) &&
           target->image.height == full_height(target->origin);
}

bool ht_target_same_planes(const ht_target *target)
{
    const ht_image *source = &target->origin->image;
    return !target->lineage.moved_axes && target->image.depth == source->depth &&
           target->image.frames == source->frames;
}

int ht_target_origin_band(const ht_target *target, int band)
{
    int source = target->lineage.bands ? target->lineage.bands[band] : band;
    return source < target->origin->image.bands ? source : -1;
}

bool ht_target_same_bands(const ht_target *target)
{
    for (int band = 0; band < target->image.bands; band++)
        if (ht_target_origin_band(target, band) != band)
            return false;
    return target->image.bands == target->origin->image.bands;
}

bool ht_target_same_values(const ht_target *target)
{
    const ht_image *now = &target->image, *then = &target->origin->image;
    bool same_nodata =
        now->has_nodata == then->has_nodata && (!now->has_nodata || now->nodata == then->nodata ||
                                                (isnan(now->nodata) && isnan(then->nodata)));
    return target->lineage.same_values && !target->lineage.rescaled && now->type == then->type &&
           same_nodata;
}

bool ht_target_same_samples(const ht_target *target)
{
    return ht_target_same_values(target) && ht_target_same_frame(target) &&
           ht_target_same_planes(target);
}

bool ht_target_same_colours(const ht_target *target)
{
    const ht_image *now = &target->image, *then = &target->origin->image;
    /* A step drops the profile if it converts the colours, or makes another quantity of them. */
    if (now->colour != then->colour || now->linear || (then->profile && !now->profile))
        return false;
    int colours = ht_colour_bands(now->colour);
    for (int band = 0; band < MIN(colours, now->bands); band++) {
        int source = ht_target_origin_band(target, band);
        if (source >= 0 && source != band)
            return false;
    }
    return true;
}

void ht_target_respace(const ht_target *target, double *x, double *y)
{
    ht_affine map = to_origin(target);
    ht_map_respace(map.of, x, y);
}

bool ht_target_has_new_pixel(const ht_target *target)
{
    return target->lineage.resliced || (target->lineage.new_voxel && target->image.voxel[HT_X] > 0);
}

bool ht_target_pixel_metres(const ht_target *target, double size[2])
{
    const ht_input *origin = target->origin;
    if (ht_target_has_new_pixel(target)) {
        memcpy(size, target->image.voxel, 2 * sizeof *size);
        return size[0] > 0 && size[1] > 0;
    }
    if (origin->image.voxel[0] > 0 && origin->image.voxel[1] > 0) {
        /* The voxel is that of the level that was read, and not of the full resolution. */
        size[0] = origin->image.voxel[0] * (double)origin->image.width / (double)full_width(origin);
        size[1] =
            origin->image.voxel[1] * (double)origin->image.height / (double)full_height(origin);
    } else {
        size[0] = origin->print_metres[0];
        size[1] = origin->print_metres[1];
    }
    if (!(isnormal(size[0]) && isnormal(size[1]) && size[0] > 0 && size[1] > 0))
        return false;
    ht_target_respace(target, &size[0], &size[1]);
    return true;
}
