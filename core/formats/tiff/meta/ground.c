/* Reads GeoTIFF's transform, and what can be told of its coordinate system without PROJ. */
#include "formats/tiff/meta/ground.h"

#include <math.h>
#include <string.h>

enum {
    KEY_MODEL = 1024,
    KEY_RASTER = 1025,
    KEY_GEOGRAPHIC = 2048,
    KEY_ANGULAR_UNIT = 2054,
    KEY_ANGULAR_UNIT_SIZE = 2055,
    KEY_SEMI_MAJOR_AXIS = 2057,
    KEY_SEMI_MINOR_AXIS = 2058,
    KEY_INVERSE_FLATTENING = 2059,
    KEY_PROJECTED = 3072,
    KEY_PROJECTION = 3074,
    KEY_METHOD = 3075,
    KEY_LINEAR_UNIT = 3076,
    KEY_LINEAR_UNIT_SIZE = 3077,
    KEY_STANDARD_PARALLEL = 3078,
    KEY_SCALE_AT_ORIGIN = 3092,
    KEY_VERTICAL_SYSTEM = 4096,
    KEY_VERTICAL_UNIT = 4099,
    MODEL_GEOGRAPHIC = 2,
    RASTER_POINT = 2,
    METHOD_MERCATOR = 7,
    METHOD_EQUIRECTANGULAR = 17,
    METHOD_MILLER = 20,
    METHOD_CYLINDRICAL_EQUAL_AREA = 28,
    USER_DEFINED = 32767
};

#define WGS84_RADIUS 6378137.0
#define WGS84_FLATTENING (1 / 298.257223563)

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

/* Returns the number beside `code` in a table of pairs. */
static double look_up(const double (*pairs)[2], size_t count, double code, double otherwise)
{
    for (size_t i = 0; i < count; i++)
        if (pairs[i][0] == code)
            return pairs[i][1];
    return otherwise;
}

/* The size of an EPSG unit: a length in metres, or an angle in degrees. */
static double unit_size(double code, double otherwise)
{
    static const double sizes[][2] = {{1025, 0.001},
                                      {1033, 0.01},
                                      {9001, 1},
                                      {9002, 0.3048},
                                      {9003, 1200.0 / 3937},
                                      {9005, 0.3047972654},
                                      {9014, 1.8288},
                                      {9030, 1852},
                                      {9036, 1000},
                                      {9093, 1609.344},
                                      {9095, 0.3048007491},
                                      {9096, 0.9144},
                                      {9097, 20.1168},
                                      {9098, 0.201168},
                                      {9101, 180 / G_PI},
                                      {9102, 1},
                                      {9103, 1.0 / 60},
                                      {9104, 1.0 / 3600},
                                      {9105, 0.9},
                                      {9106, 0.9}};
    return look_up(sizes, G_N_ELEMENTS(sizes), code, otherwise);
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

/* Whether the EPSG code of the system, or of its projection alone, is a common one for UTM. */
static bool is_utm(const ht_tiff_tags *tags)
{
    static const double ranges[][2] = {
        {6328, 6348},   {7846, 7859},   {16001, 16060}, {16101, 16160}, {23028, 23038},
        {25828, 25838}, {26701, 26722}, {26901, 26923}, {28348, 28358}, {31965, 31985},
        {32201, 32260}, {32301, 32360}, {32601, 32660}, {32701, 32760}};
    double code = ht_tiff_geo_key(tags, KEY_PROJECTED, USER_DEFINED);
    if (code == USER_DEFINED)
        code = ht_tiff_geo_key(tags, KEY_PROJECTION, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(ranges); i++)
        if (code >= ranges[i][0] && code <= ranges[i][1])
            return true;
    return false;
}

static double find_flattening(const ht_tiff_tags *tags)
{
    double major = ht_tiff_geo_key(tags, KEY_SEMI_MAJOR_AXIS, 0);
    double inverse = ht_tiff_geo_key(tags, KEY_INVERSE_FLATTENING, 0);
    return major == 0    ? WGS84_FLATTENING
           : inverse > 0 ? 1 / inverse
                         : 1 - ht_tiff_geo_key(tags, KEY_SEMI_MINOR_AXIS, major) / major;
}

/* The radius in metres of the cylinder that a projection unrolls, or 0 if it is not cylindrical. */
static double cylinder_radius(const ht_tiff_tags *tags)
{
    static const double of_systems[][2] = {
        {3395, WGS84_RADIUS}, {3410, 5517645.301},  {3785, WGS84_RADIUS},  {3786, 6371007},
        {3832, WGS84_RADIUS}, {3857, WGS84_RADIUS}, {3975, 5528256.639},   {4087, WGS84_RADIUS},
        {4088, 6371007},      {6933, 5528256.639},  {32662, WGS84_RADIUS}, {32663, WGS84_RADIUS}};
    double major = ht_tiff_geo_key(tags, KEY_SEMI_MAJOR_AXIS, WGS84_RADIUS);
    double parallel = ht_tiff_geo_key(tags, KEY_STANDARD_PARALLEL, 0) * G_PI / 180;
    double method = ht_tiff_geo_key(tags, KEY_METHOD, 0);
    if (method == METHOD_EQUIRECTANGULAR || method == METHOD_MILLER)
        return major * cos(parallel);
    if (method != METHOD_MERCATOR && method != METHOD_CYLINDRICAL_EQUAL_AREA)
        return look_up(of_systems, G_N_ELEMENTS(of_systems),
                       ht_tiff_geo_key(tags, KEY_PROJECTED, 0), 0);
    if (parallel == 0)
        return major * ht_tiff_geo_key(tags, KEY_SCALE_AT_ORIGIN, 1);
    return major * cos(parallel) /
           hypot(cos(parallel), (1 - find_flattening(tags)) * sin(parallel));
}

static void describe_flat_grid(const ht_tiff_tags *tags, ht_image *image)
{
    ht_system *system = &image->system;
    double unit_code = ht_tiff_geo_key(tags, KEY_LINEAR_UNIT, 0);
    double unit = unit_size(unit_code, ht_tiff_geo_key(tags, KEY_LINEAR_UNIT_SIZE, 0));
    image->unit_metres = positive_or_one(unit);
    /* GDAL states a projection that GeoTIFF has no keys for in their text. */
    system->projected = ht_tiff_geo_key(tags, KEY_PROJECTED, 0) != 0 ||
                        ht_tiff_geo_key(tags, KEY_PROJECTION, 0) != 0 ||
                        ht_tiff_geo_key(tags, KEY_METHOD, 0) != 0 ||
                        (system->text && strstr(system->text, "PROJCS["));
    system->utm = is_utm(tags);
    system->has_unit = unit == image->unit_metres || (system->utm && unit_code == 0);
    double turn = 2 * G_PI * cylinder_radius(tags) / image->unit_metres;
    image->ground_turn = isfinite(turn) && turn > 0 ? turn : 0;
}

static void describe_angular_grid(const ht_tiff_tags *tags, ht_image *image)
{
    double radians = ht_tiff_geo_key(tags, KEY_ANGULAR_UNIT_SIZE, 0);
    double usual = degrees_of_system(ht_tiff_geo_key(tags, KEY_GEOGRAPHIC, 0));
    image->unit_degrees = positive_or_one(unit_size(ht_tiff_geo_key(tags, KEY_ANGULAR_UNIT, 0),
                                                    radians > 0 ? radians * 180 / G_PI : usual));
    image->ground_turn = 360 / image->unit_degrees;
    image->unit_metres = positive_or_one(ht_tiff_geo_key(tags, KEY_SEMI_MAJOR_AXIS, WGS84_RADIUS) *
                                         G_PI / 180 * image->unit_degrees);
    image->system.has_unit = true;
}

/* Returns the tag, or an empty one if it is missing or of another type. */
static ht_tiff_tag tag_of_type(const ht_tiff_tags *tags, int number, int type)
{
    const ht_tiff_tag *tag = ht_tiff_find(tags, number);
    return tag && tag->type == type ? *tag : (ht_tiff_tag){0};
}

static void find_system(const ht_tiff_tags *tags, ht_image *image)
{
    ht_tiff_tag keys = tag_of_type(tags, HT_TAG_GEO_KEYS, TIFF_SHORT);
    ht_tiff_tag numbers = tag_of_type(tags, HT_TAG_GEO_DOUBLES, TIFF_DOUBLE);
    if (keys.count > 4)
        image->system = (ht_system){.keys = keys.data,
                                    .numbers = numbers.data,
                                    .text = tag_of_type(tags, HT_TAG_GEO_TEXT, TIFF_ASCII).data,
                                    .key_words = keys.count,
                                    .number_count = numbers.count};
    bool only_geographic = ht_tiff_geo_key(tags, KEY_GEOGRAPHIC, 0) != 0 &&
                           ht_tiff_geo_key(tags, KEY_PROJECTED, 0) == 0;
    if (ht_tiff_geo_key(tags, KEY_MODEL, only_geographic ? MODEL_GEOGRAPHIC : 0) ==
        MODEL_GEOGRAPHIC)
        describe_angular_grid(tags, image);
    else
        describe_flat_grid(tags, image);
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
    find_system(tags, image);
}

/* The unit of a vertical system's EPSG code. GeoTIFF 1.0 had codes of its own, for datums alone. */
static double unit_of_vertical_system(double code)
{
    enum { METRE = 9001, FOOT = 9002, US_FOOT = 9003, BRITISH_FOOT = 9095 };
    static const double not_in_metres[][2] = {
        {5614, FOOT}, {5702, US_FOOT}, {5754, BRITISH_FOOT}, {6130, FOOT},    {6131, FOOT},
        {6132, FOOT}, {6358, US_FOOT}, {6359, US_FOOT},      {6360, US_FOOT}, {8050, FOOT},
        {8051, FOOT}, {8052, US_FOOT}, {8053, US_FOOT},      {8228, FOOT},    {8897, FOOT}};
    bool is_epsg = code >= 1024 && code < USER_DEFINED && (code < 5001 || code > 5106);
    return is_epsg ? look_up(not_in_metres, G_N_ELEMENTS(not_in_metres), code, METRE) : 0;
}

double ht_tiff_height_unit(const ht_tiff_tags *tags)
{
    double of_system = unit_of_vertical_system(ht_tiff_geo_key(tags, KEY_VERTICAL_SYSTEM, 0));
    return unit_size(ht_tiff_geo_key(tags, KEY_VERTICAL_UNIT, 0), unit_size(of_system, 0));
}
