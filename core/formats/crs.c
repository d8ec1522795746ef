/* Most files name their system by an EPSG code, or have the very same keys as their neighbours, and
 * need no module. For the rest, GDAL reads the keys from a GeoTIFF that is made of them. */
#include "formats/crs.h"

#include <string.h>

#include "base/lock.h"
#include "formats/geotiff.h"
#include "formats/gis.h"

enum {
    KEY_MODEL = 1024,
    KEY_GEOGRAPHIC = 2048,
    KEY_DATUM = 2050,
    KEY_ELLIPSOID = 2056,
    KEY_SEMI_MAJOR_AXIS = 2057,
    KEY_PROJECTED = 3072,
    KEY_PROJECTION = 3074,
    KEY_METHOD = 3075,
    MODEL_GEOGRAPHIC = 2,
    USER_DEFINED = 32767,
    MOST_ANSWERS = 256
};

/* ---- By the keys alone ---- */

/* Returns 0 if the key is absent, and USER_DEFINED if its value lies in another tag. */
static int key_of(const ht_system *system, int key)
{
    for (int64_t i = 4; i + 3 < system->key_words; i += 4)
        if (system->keys[i] == key)
            return system->keys[i + 1] ? USER_DEFINED : system->keys[i + 3];
    return 0;
}

/* ArcGIS and GDAL state a projection that GeoTIFF has no keys for in the text. */
static bool has_wkt(const ht_system *system)
{
    return system->text && strstr(system->text, "GEOGCS[");
}

static bool is_stated(const ht_system *system)
{
    static const int keys[] = {KEY_GEOGRAPHIC, KEY_DATUM,      KEY_ELLIPSOID, KEY_SEMI_MAJOR_AXIS,
                               KEY_PROJECTED,  KEY_PROJECTION, KEY_METHOD};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (key_of(system, keys[i]))
            return true;
    return has_wkt(system);
}

/* The EPSG code, or 0 if there is none or other keys may overrule it. */
static int code_of(const ht_system *system)
{
    bool is_angular = key_of(system, KEY_MODEL) == MODEL_GEOGRAPHIC;
    int code = key_of(system, is_angular ? KEY_GEOGRAPHIC : KEY_PROJECTED);
    bool is_overruled = key_of(system, KEY_METHOD) || key_of(system, KEY_PROJECTION) ||
                        key_of(system, KEY_DATUM) || has_wkt(system);
    return code == USER_DEFINED || is_overruled ? 0 : code;
}

static bool same_bytes(const void *a, const void *b, size_t bytes)
{
    return bytes == 0 || memcmp(a, b, bytes) == 0;
}

static bool is_plainly_same(const ht_image *a, const ht_image *b)
{
    const ht_system *p = &a->system, *q = &b->system;
    if (code_of(p) && code_of(p) == code_of(q) && a->unit_degrees == b->unit_degrees &&
        (a->unit_degrees || a->unit_metres == b->unit_metres))
        return true;
    return p->key_words == q->key_words && p->number_count == q->number_count &&
           same_bytes(p->keys, q->keys, p->key_words * sizeof *p->keys) &&
           same_bytes(p->numbers, q->numbers, p->number_count * sizeof *p->numbers) &&
           !g_strcmp0(p->text, q->text);
}

/* ---- Through GDAL ---- */

/* Each question is some bytes, and each answer is a text or NULL. */
static GMutex lock;
static GHashTable *answers;

/* Sets *answer to a copy, if there is one. */
static bool recall(GBytes *question, char **answer)
{
    HT_HOLD(&lock);
    void *known = NULL;
    bool found = answers && g_hash_table_lookup_extended(answers, question, NULL, &known);
    *answer = g_strdup(known);
    return found;
}

static void remember(GBytes *question, const char *answer)
{
    HT_HOLD(&lock);
    if (!answers)
        answers = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
                                        g_free);
    if (g_hash_table_size(answers) >= MOST_ANSWERS)
        g_hash_table_remove_all(answers);
    g_hash_table_replace(answers, g_bytes_ref(question), g_strdup(answer));
}

char *ht_crs_wkt(const ht_gdal_table *gdal, const ht_system *system)
{
    if (!is_stated(system))
        return NULL;
    g_autoptr(GBytes) tiff = ht_geotiff_of_system(system);
    char *wkt = NULL;
    if (!recall(tiff, &wkt))
        remember(tiff, wkt = gdal->system_of(tiff));
    return wkt;
}

/* In both versions of WKT, a projection's unit is the last before any vertical system. */
double ht_wkt_unit_metres(const char *wkt)
{
    const char *start = wkt ? strstr(wkt, "PROJC") : NULL;
    const char *vertical = start ? strstr(start, ",VERT") : NULL;
    const char *unit =
        start ? g_strrstr_len(start, vertical ? vertical - start : -1, "UNIT[\"") : NULL;
    const char *number = unit ? strstr(unit, "\",") : NULL;
    return number ? g_ascii_strtod(number + strlen("\","), NULL) : 0;
}

double ht_crs_unit_metres(const ht_image *image)
{
    if (!image->georeferenced || image->unit_degrees)
        return 0;
    if (image->system.has_unit)
        return image->unit_metres;
    const ht_gdal_table *gdal = image->system.projected ? ht_gdal_module("", NULL) : NULL;
    g_autofree char *wkt = gdal ? ht_crs_wkt(gdal, &image->system) : NULL;
    return ht_wkt_unit_metres(wkt);
}

/* Returns the names of the two systems, or NULL if they are one. */
static char *find_difference(const ht_gdal_table *gdal, const ht_image *a, const ht_image *b)
{
    g_autofree char *one = ht_crs_wkt(gdal, &a->system), *other = ht_crs_wkt(gdal, &b->system);
    if (!one || !other)
        return NULL;
    g_autofree char *both = g_strconcat(one, other, NULL);
    g_autoptr(GBytes) question = g_bytes_new(both, strlen(both));
    char *names = NULL;
    if (recall(question, &names))
        return names;
    const double *ground = a->ground, x = (double)a->width / 2, y = (double)a->height / 2;
    const double middle[2] = {ground[0] + x * ground[1] + y * ground[2],
                              ground[3] + x * ground[4] + y * ground[5]};
    gdal->same_system(one, other, middle, &names);
    remember(question, names);
    return names;
}

bool ht_crs_check_same(const ht_image *a, const ht_image *b, GError **error)
{
    const ht_system *p = &a->system, *q = &b->system;
    if (!is_stated(p) || !is_stated(q) || is_plainly_same(a, b))
        return true;
    bool have_codes = code_of(p) && code_of(q) && code_of(p) != code_of(q);
    const ht_gdal_table *gdal =
        ht_gdal_module("or so it seems: to compare them needs GDAL", have_codes ? NULL : error);
    if (!gdal)
        return have_codes &&
               ht_fail(error, HT_REFUSED, "EPSG:%d and EPSG:%d", code_of(p), code_of(q));
    g_autofree char *names = find_difference(gdal, a, b);
    return !names || ht_fail(error, HT_REFUSED, "%s", names);
}
