#include "tiff/meaning.h"

#include <math.h>
#include <string.h>

#include "base/type.h"
#include "tiff/stack.h"

/* A list of what is known, since an unknown tag may hold an offset or describe the old pixels. */
static bool is_carried(int tag)
{
    static const uint16_t carried[] = {TIFFTAG_DOCUMENTNAME,
                                       TIFFTAG_MAKE,
                                       TIFFTAG_MODEL,
                                       TIFFTAG_ORIENTATION,
                                       TIFFTAG_XRESOLUTION,
                                       TIFFTAG_YRESOLUTION,
                                       TIFFTAG_PAGENAME,
                                       TIFFTAG_XPOSITION,
                                       TIFFTAG_YPOSITION,
                                       TIFFTAG_RESOLUTIONUNIT,
                                       TIFFTAG_PAGENUMBER,
                                       TIFFTAG_SOFTWARE,
                                       TIFFTAG_DATETIME,
                                       TIFFTAG_ARTIST,
                                       TIFFTAG_HOSTCOMPUTER,
                                       TIFFTAG_WHITEPOINT,
                                       TIFFTAG_PRIMARYCHROMATICITIES,
                                       TIFFTAG_COLORMAP,
                                       TIFFTAG_XMLPACKET,
                                       TIFFTAG_COPYRIGHT,
                                       HT_TAG_PIXEL_SCALE,
                                       TIFFTAG_RICHTIFFIPTC,
                                       HT_TAG_TIEPOINTS,
                                       HT_TAG_TRANSFORMATION,
                                       TIFFTAG_PHOTOSHOP,
                                       TIFFTAG_ICCPROFILE,
                                       HT_TAG_GEO_KEYS,
                                       HT_TAG_GEO_DOUBLES,
                                       HT_TAG_GEO_TEXT,
                                       HT_TAG_GDAL_METADATA,
                                       HT_TAG_IMAGEJ_COUNTS,
                                       HT_TAG_IMAGEJ_METADATA,
                                       HT_TAG_RPC,
                                       TIFFTAG_TIFF_RSID,
                                       TIFFTAG_GEO_METADATA};
    for (size_t i = 0; i < G_N_ELEMENTS(carried); i++)
        if (carried[i] == tag)
            return true;
    return false;
}

static bool is_pointer(const ht_tiff_entry *entry)
{
    return entry->type == TIFF_IFD || entry->type == TIFF_IFD8 ||
           entry->tag == TIFFTAG_INTEROPERABILITYIFD || entry->tag == TIFFTAG_EXIFIFD ||
           entry->tag == TIFFTAG_GPSIFD || entry->tag == TIFFTAG_SUBIFD;
}

static ht_tiff_tags keep_tags(ht_tiff_file *file, const GArray *tags)
{
    if (tags->len == 0)
        return (ht_tiff_tags){0};
    void *entries = g_memdup2(tags->data, tags->len * sizeof(ht_tiff_tag));
    return (ht_tiff_tags){ht_tiff_file_keep(file, entries), (int)tags->len};
}

/* Editors often leave these pointing nowhere, so what cannot be read is left out. */
static ht_tiff_tags load_private(ht_tiff_file *file, const ht_tiff_directory *parent, int pointer)
{
    g_auto(ht_tiff_directory) directory = {0};
    uint64_t offset = ht_tiff_directory_integer(file, parent, pointer, 0, 0);
    if (offset == 0 || !ht_tiff_directory_read(file, offset, &directory, NULL) ||
        directory.count > 1024)
        return (ht_tiff_tags){0};
    g_autoptr(GArray) tags = g_array_new(false, false, sizeof(ht_tiff_tag));
    for (int i = 0; i < directory.count; i++) {
        ht_tiff_tag tag;
        if (!is_pointer(&directory.entries[i]) &&
            ht_tiff_directory_load(file, &directory, directory.entries[i].tag, &tag, NULL))
            g_array_append_val(tags, tag);
    }
    return keep_tags(file, tags);
}

bool ht_tiff_load_carried(ht_tiff_file *file, const ht_tiff_directory *directory,
                          ht_tiff_metadata *metadata, GError **error)
{
    g_autoptr(GArray) tags = g_array_new(false, false, sizeof(ht_tiff_tag));
    for (int i = 0; i < directory->count; i++) {
        const ht_tiff_entry *entry = &directory->entries[i];
        ht_tiff_tag tag;
        if (!is_carried(entry->tag) || is_pointer(entry))
            continue;
        if (!ht_tiff_directory_load(file, directory, entry->tag, &tag, error))
            return false;
        /* IPTC is a run of bytes, though Photoshop declares it as words. */
        if (tag.tag == TIFFTAG_RICHTIFFIPTC && tag.type == TIFF_LONG) {
            void *bytes = ht_tiff_file_keep(file, g_memdup2(tag.data, 4 * tag.count + 1));
            ht_tiff_file_to_host(file, bytes, tag.count, 4);
            tag = (ht_tiff_tag){tag.tag, TIFF_UNDEFINED, 4 * tag.count, bytes};
        }
        g_array_append_val(tags, tag);
    }
    metadata->tags = keep_tags(file, tags);
    metadata->exif = load_private(file, directory, TIFFTAG_EXIFIFD);
    metadata->gps = load_private(file, directory, TIFFTAG_GPSIFD);
    return true;
}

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
    image->unit_metres = positive_or_one(ht_tiff_geo_key(tags, KEY_SEMI_MAJOR_AXIS, 6378137) *
                                         G_PI / 180 * image->unit_degrees);
}

void ht_tiff_find_ground(const ht_tiff_tags *tags, double across, double down, ht_image *image)
{
    double ground[6] = {0};
    if (!find_transform(tags, ground))
        return;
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

/* Whether the item changes a band's values. */
static bool read_scale(const xmlNode *item, int bands, double *values)
{
    const char *role = ht_tiff_attribute(item, "role"), *sample = ht_tiff_attribute(item, "sample");
    bool is_scale = g_strcmp0(role, "scale") == 0;
    if (!sample || (!is_scale && g_strcmp0(role, "offset") != 0))
        return false;
    int64_t band = g_ascii_strtoll(sample, NULL, 10);
    char *end;
    double value = g_ascii_strtod(ht_tiff_element_text(item), &end);
    if (band < 0 || band >= bands || end == ht_tiff_element_text(item) || !isfinite(value))
        return false;
    values[is_scale ? band : bands + band] = value;
    return value != (is_scale ? 1 : 0);
}

double *ht_tiff_find_scales(const ht_tiff_tags *tags, int bands)
{
    const ht_tiff_tag *tag = ht_tiff_find(tags, HT_TAG_GDAL_METADATA);
    xmlDoc *document = tag ? ht_tiff_parse_xml(tag->data) : NULL;
    if (!document)
        return NULL;
    g_autofree double *values = g_new0(double, 2 * (size_t)bands);
    for (int band = 0; band < bands; band++)
        values[band] = 1;
    bool any = false;
    for (const xmlNode *item = xmlDocGetRootElement(document)->children; item; item = item->next)
        any |= ht_tiff_is_element(item, "Item") && read_scale(item, bands, values);
    xmlFreeDoc(document);
    return any ? g_steal_pointer(&values) : NULL;
}

static int64_t big_endian_word(const uint8_t *at)
{
    return (int64_t)at[0] << 24 | at[1] << 16 | at[2] << 8 | at[3];
}

/* A profile is taken for sRGB if its description says so, in ASCII or UTF-16. */
bool ht_tiff_has_foreign_profile(const ht_tiff_tags *tags)
{
    enum { TABLE = 132, ENTRY = 12, MAX_ENTRIES = 100 };
    const ht_tiff_tag *profile = ht_tiff_find(tags, TIFFTAG_ICCPROFILE);
    if (!profile)
        return false;
    const uint8_t *data = profile->data;
    for (int64_t at = TABLE; at + ENTRY <= MIN(profile->count, TABLE + MAX_ENTRIES * ENTRY);
         at += ENTRY) {
        int64_t start = big_endian_word(data + at + 4), bytes = big_endian_word(data + at + 8);
        if (memcmp(data + at, "desc", 4) == 0 && start + bytes <= profile->count)
            return !memmem(data + start, bytes, "sRGB", 4) &&
                   !memmem(data + start, bytes, "s\0R\0G\0B", 7);
    }
    return true;
}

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
        /* Of 64 bits, the largest value is not a double, and stands as the power above it. */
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
