/* The module of projection.h: libgeotiff reads the keys, and PROJ undoes the projection. */
#include "projection.h"

#include <geo_normalize.h>
#include <geo_simpletags.h>
#include <geo_tiffp.h>
#include <geovalues.h>
#include <glib.h>
#include <locale.h>
#include <math.h>
#include <proj.h>
#include <string.h>
#include <xtiffio.h>

/* What GDAL puts before the WKT of a system that GeoTIFF's keys cannot express. */
#define WKT_MARK "ESRI PE String = "

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PJ, proj_destroy)

typedef struct opened {
    ht_projection facts;
    PJ *inverse;         /* from easting and northing to longitude and latitude */
    double to_own_unit;  /* the file may name another unit than its system's */
    double radians;      /* in one unit of longitude and latitude */
    double major, minor; /* the ellipsoid's half axes, in metres */
} opened;

/* To look a system up takes milliseconds, and the files of a batch mostly have the same one. */
static struct {
    GMutex lock;
    PJ_CONTEXT *context;
    GBytes *name;
    opened system;
} last;

/* ---- From keys to a coordinate system ---- */

static void stay_silent(GTIF *keys G_GNUC_UNUSED, int level G_GNUC_UNUSED,
                        const char *format G_GNUC_UNUSED, ...)
{
}

static bool read_keys(const ht_system *system, GTIFDefn *definition)
{
    ST_TIFF *tags = ST_Create();
    ST_SetKey(tags, TIFFTAG_GEOKEYDIRECTORY, (int)system->key_words, STT_SHORT,
              (void *)system->keys);
    if (system->number_count)
        ST_SetKey(tags, TIFFTAG_GEODOUBLEPARAMS, (int)system->number_count, STT_DOUBLE,
                  (void *)system->numbers);
    if (system->text)
        ST_SetKey(tags, TIFFTAG_GEOASCIIPARAMS, 0, STT_ASCII, (void *)system->text);
    TIFFMethod methods;
    GTIFSetSimpleTagsMethods(&methods);
    GTIF *keys = GTIFNewWithMethodsEx(tags, &methods, stay_silent, NULL);
    bool read = false;
    if (keys) {
        GTIFAttachPROJContext(keys, last.context);
        read = GTIFGetDefn(keys, definition);
        GTIFFree(keys);
    }
    ST_Destroy(tags);
    return read;
}

/* The projection that the keys spell out, as text for PROJ, or NULL. */
static char *spell_out(GTIFDefn *definition)
{
    /* libgeotiff prints its numbers in the thread's locale, which may have a decimal comma. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL), before = uselocale(plain);
    char *terms = GTIFGetProj4Defn(definition);
    uselocale(before);
    freelocale(plain);
    g_autoptr(GString) text = g_string_new(terms);
    GTIFFreeMemory(terms);
    /* It also gives a Mercator this parallel, for which PROJ would ignore its scale factor. */
    g_string_replace(text, "+proj=merc +lat_ts=0.000000000 ", "+proj=merc ", 1);
    return strstr(text->str, "+proj=") ? g_strconcat(text->str, " +type=crs", NULL) : NULL;
}

static PJ *look_up(int code)
{
    g_autofree char *digits = g_strdup_printf("%d", code);
    const char *authority = code < KvUserDefined ? "EPSG" : "ESRI";
    return proj_create_from_database(last.context, authority, digits, PJ_CATEGORY_CRS, false, NULL);
}

/* Sets `named` if the keys do name a projection, whether or not PROJ has it. */
static PJ *create_system(const ht_system *system, GTIFDefn *definition, bool *named)
{
    int code = (uint16_t)definition->PCS;
    *named = code != 0 && code != KvUserDefined;
    PJ *found = *named ? look_up(code) : NULL;
    if (found)
        return found;
    const char *wkt = system->text ? strstr(system->text, WKT_MARK) : NULL;
    g_autofree char *text =
        wkt ? g_strndup(wkt + strlen(WKT_MARK), strcspn(wkt + strlen(WKT_MARK), "|"))
            : spell_out(definition);
    *named |= text != NULL;
    return !text ? NULL
           : wkt ? proj_create_from_wkt(last.context, text, NULL, NULL, NULL)
                 : proj_create(last.context, text);
}

/* The unit of the system's first axis, in metres or radians. */
static double unit_of(const PJ *system)
{
    g_autoptr(PJ) axes = system ? proj_crs_get_coordinate_system(last.context, system) : NULL;
    double size = 0;
    if (axes)
        proj_cs_get_axis_info(last.context, axes, 0, NULL, NULL, NULL, &size, NULL, NULL, NULL);
    return size;
}

/* Takes a system, and returns it without its heights and its shift to another datum. */
static PJ *horizontal_part(PJ *system, ht_projection *facts)
{
    PJ_TYPE type = system ? proj_get_type(system) : PJ_TYPE_UNKNOWN;
    if (type != PJ_TYPE_COMPOUND_CRS && type != PJ_TYPE_BOUND_CRS)
        return system;
    g_autoptr(PJ) whole = system;
    if (type == PJ_TYPE_BOUND_CRS)
        return proj_get_source_crs(last.context, whole);
    g_autoptr(PJ) vertical = proj_crs_get_sub_crs(last.context, whole, 1);
    facts->height_metres = unit_of(vertical);
    return proj_crs_get_sub_crs(last.context, whole, 0);
}

static bool is_polar(const PJ *system)
{
    const char *text = proj_as_proj_string(last.context, system, PJ_PROJ_5, NULL);
    return text && g_regex_match_simple("proj=(ups|(stere|laea|aeqd) \\+lat_0=-?90 )", text,
                                        G_REGEX_RAW, 0);
}

static void open_inverse(const PJ *projected, opened *into)
{
    g_autoptr(PJ) base = proj_get_source_crs(last.context, projected);
    g_autoptr(PJ) shape = proj_get_ellipsoid(last.context, projected);
    g_autoptr(PJ) inverse =
        base && shape ? proj_create_crs_to_crs_from_pj(last.context, projected, base, NULL, NULL)
                      : NULL;
    /* A GeoTIFF has easting first, whatever the order of its system's axes. */
    into->inverse = inverse ? proj_normalize_for_visualization(last.context, inverse) : NULL;
    if (!into->inverse)
        return;
    proj_ellipsoid_get_parameters(last.context, shape, &into->major, &into->minor, NULL, NULL);
    into->radians = unit_of(base);
    into->facts.polar = is_polar(projected);
    into->facts.state = HT_PROJECTION_KNOWN;
}

static opened open_system(const ht_system *system)
{
    opened result = {0};
    GTIFDefn definition;
    bool named;
    if (!read_keys(system, &definition))
        return result;
    g_autoptr(PJ) found =
        horizontal_part(create_system(system, &definition, &named), &result.facts);
    if (found && proj_get_type(found) != PJ_TYPE_PROJECTED_CRS)
        return result;
    result.facts.state = named ? HT_PROJECTION_UNKNOWN : HT_PROJECTION_NONE;
    bool has_unit = definition.UOMLength != KvUserDefined || system->has_unit;
    result.facts.unit_metres = has_unit ? definition.UOMLengthInMeters : unit_of(found);
    if (found) {
        result.to_own_unit = result.facts.unit_metres / unit_of(found);
        open_inverse(found, &result);
    }
    return result;
}

/* ---- Locating points ---- */

/* Bytes that differ for any two sets of keys. */
static GBytes *name_of(const ht_system *system)
{
    GString *name = g_string_new(system->text);
    g_string_append_printf(name, "|%" G_GINT64_FORMAT "|", system->key_words);
    g_string_append_len(name, (const char *)system->keys,
                        system->key_words * (gssize)sizeof *system->keys);
    g_string_append_len(name, (const char *)system->numbers,
                        system->number_count * (gssize)sizeof *system->numbers);
    return g_string_free_to_bytes(name);
}

static void make_current(const ht_system *system)
{
    g_autoptr(GBytes) name = name_of(system);
    if (last.name && g_bytes_equal(name, last.name))
        return;
    if (!last.context) {
        last.context = proj_context_create();
        proj_log_level(last.context, PJ_LOG_NONE);
        proj_context_set_enable_network(last.context, false);
    }
    proj_destroy(last.system.inverse);
    last.system = open_system(system);
    g_bytes_unref(last.name);
    last.name = g_steal_pointer(&name);
}

static void locate_point(const opened *system, double point[3])
{
    PJ_COORD on_grid =
        proj_coord(point[0] * system->to_own_unit, point[1] * system->to_own_unit, 0, 0);
    PJ_XY angles = proj_trans(system->inverse, PJ_FWD, on_grid).xy;
    double longitude = angles.x * system->radians, latitude = angles.y * system->radians;
    if (!(fabs(latitude) <= G_PI_2))
        latitude = NAN;
    double outward = system->major * cos(latitude), upward = system->minor * sin(latitude);
    double length = hypot(outward, upward);
    point[0] = system->major * outward / length * cos(longitude);
    point[1] = system->major * outward / length * sin(longitude);
    point[2] = system->minor * upward / length;
}

ht_projection ht_locate(const ht_system *system, int64_t count, double (*points)[3])
{
    g_mutex_lock(&last.lock);
    make_current(system);
    ht_projection facts = last.system.facts;
    for (int64_t i = 0; i < count && facts.state == HT_PROJECTION_KNOWN; i++)
        locate_point(&last.system, points[i]);
    g_mutex_unlock(&last.lock);
    return facts;
}
