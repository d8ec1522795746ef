#include "tiff/ground.h"

#include <math.h>
#include <string.h>

enum {
    KEY_MODEL = 1024,
    KEY_RASTER = 1025,
    KEY_GEOGRAPHIC = 2048,
    KEY_ANGULAR_UNIT = 2054,
    KEY_ANGULAR_UNIT_SIZE = 2055,
    KEY_SEMI_MAJOR_AXIS = 2057,
    KEY_PROJECTED = 3072,
    KEY_LINEAR_UNIT = 3076,
    KEY_LINEAR_UNIT_SIZE = 3077,
    KEY_VERTICAL_UNIT = 4099,
    MODEL_GEOGRAPHIC = 2,
    RASTER_POINT = 2
};

static bool find_transform(const ht_tiff_tags *tags, double ground[6])
{
    const ht_tiff_tag *scale = ht_tiff_find(tags, HT_TAG_PIXEL_SCALE);
    const ht_tiff_tag *tie = ht_tiff_find(tags, HT_TAG_TIEPOINTS);
    const ht_tiff_tag *matrix = ht_tiff_find(tags, HT_TAG_TRANSFORMATION);
    double across = ht_tiff_number(scale, 0, 0), down = -fabs(ht_tiff_number(scale, 1, 0));
    if (across != 0 && down != 0 && tie && tie->count >= 6) {
        ground[0] = ht_tiff_number(tie, 3, 0) - ht_tiff_number(tie, 0, 0) * across;
        ground[1] = across;
        ground[3] = ht_tiff_number(tie, 4, 0) - ht_tiff_number(tie, 1, 0) * down;
        ground[5] = down;
        return true;
    }
    static const int places[6] = {3, 0, 1, 7, 4, 5};
    for (int i = 0; i < 6; i++)
        ground[i] = ht_tiff_number(matrix, places[i], 0);
    return matrix && matrix->count == 16;
}

/* The size of an EPSG unit: a length in metres, or an angle in degrees. */
static double unit_size(double code, double otherwise)
{
    static const double sizes[][2] = {
        {9001, 1},      {9002, 0.3048},   {9003, 1200.0 / 3937}, {9005, 0.3047972654},
        {9014, 1.8288}, {9030, 1852},     {9036, 1000},          {9093, 1609.344},
        {9096, 0.9144}, {9097, 20.1168},  {9098, 0.201168},      {9101, 180 / G_PI},
        {9102, 1},      {9103, 1.0 / 60}, {9104, 1.0 / 3600},    {9105, 0.9},
        {9106, 0.9}};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
        if (sizes[i][0] == code)
            return sizes[i][1];
    return otherwise;
}

static double positive_or_one(double size)
{
    return isfinite(size) && size > 0 ? size : 1;
}

/* GeoTIFF 1.1 leaves the unit to the EPSG code. Only these, on the Paris meridian, are in grads. */
static double degrees_of_system(double code)
{
    static const double in_grads[] = {4807, 4810, 4811, 4816, 4819, 4821, 4901, 4902};
    for (size_t i = 0; i < G_N_ELEMENTS(in_grads); i++)
        if (in_grads[i] == code)
            return 0.9;
    return 1;
}

static void find_unit(const ht_tiff_tags *tags, ht_image *image)
{
    double system = ht_tiff_geo_key(tags, KEY_GEOGRAPHIC, 0);
    bool only_geographic = system != 0 && ht_tiff_geo_key(tags, KEY_PROJECTED, 0) == 0;
    if (ht_tiff_geo_key(tags, KEY_MODEL, only_geographic ? MODEL_GEOGRAPHIC : 0) !=
        MODEL_GEOGRAPHIC) {
        image->unit_metres =
            positive_or_one(unit_size(ht_tiff_geo_key(tags, KEY_LINEAR_UNIT, 0),
                                      ht_tiff_geo_key(tags, KEY_LINEAR_UNIT_SIZE, 1)));
        return;
    }
    double radians = ht_tiff_geo_key(tags, KEY_ANGULAR_UNIT_SIZE, 0);
    image->unit_degrees =
        positive_or_one(unit_size(ht_tiff_geo_key(tags, KEY_ANGULAR_UNIT, 0),
                                  radians > 0 ? radians * 180 / G_PI : degrees_of_system(system)));
    image->ground_turn = 360 / image->unit_degrees;
    image->unit_metres = positive_or_one(ht_tiff_geo_key(tags, KEY_SEMI_MAJOR_AXIS, 6378137) *
                                         G_PI / 180 * image->unit_degrees);
}

void ht_tiff_find_ground(const ht_tiff_tags *tags, double across, double down, ht_image *image)
{
    double ground[6] = {0};
    if (!find_transform(tags, ground)) {
        image->control_points =
            ht_tiff_find(tags, HT_TAG_TIEPOINTS) || ht_tiff_find(tags, HT_TAG_RPC);
        return;
    }
    for (int i = 0; i < 6; i += 3) {
        if (ht_tiff_geo_key(tags, KEY_RASTER, 0) == RASTER_POINT)
            ground[i] -= (ground[i + 1] + ground[i + 2]) / 2;
        ground[i + 1] *= across;
        ground[i + 2] *= down;
        if (!isfinite(ground[i]) || !isfinite(ground[i + 1]) || !isfinite(ground[i + 2]))
            return;
    }
    image->georeferenced = true;
    memcpy(image->ground, ground, sizeof ground);
    find_unit(tags, image);
}

double ht_tiff_height_unit(const ht_tiff_tags *tags)
{
    return unit_size(ht_tiff_geo_key(tags, KEY_VERTICAL_UNIT, 0), 0);
}
