/* Reads, compares and combines coordinate systems. Files spell one system in many ways, so where
 * PROJ does not call two equivalent, they are compared by what they do to points. */
#include <math.h>
#include <string.h>

#include "modules/gdal/internal.h"

static OGRSpatialReferenceH parse(const char *text)
{
    OGRSpatialReferenceH system = text ? OSRNewSpatialReference(NULL) : NULL;
    if (system && OSRSetFromUserInput(system, text) != OGRERR_NONE)
        g_clear_pointer(&system, OSRRelease);
    if (system)
        OSRSetAxisMappingStrategy(system, OAMS_TRADITIONAL_GIS_ORDER);
    return system;
}

/* A part of a compound system, such as its "VERT_CS", or NULL. */
static OGRSpatialReferenceH part_of(OGRSpatialReferenceH compound, const char *keyword)
{
    char *wkt = NULL;
    if (!compound || !OSRIsCompound(compound) || OSRExportToWkt(compound, &wkt) != OGRERR_NONE) {
        CPLFree(wkt);
        return NULL;
    }
    /* GDAL reads one node, and leaves the text that follows it. */
    char *start = strstr(wkt, keyword);
    OGRSpatialReferenceH part = start ? OSRNewSpatialReference(NULL) : NULL;
    if (part && OSRImportFromWkt(part, &start) != OGRERR_NONE)
        g_clear_pointer(&part, OSRRelease);
    CPLFree(wkt);
    return part;
}

OGRSpatialReferenceH ht_gdal_horizontal(const char *wkt)
{
    OGRSpatialReferenceH system = parse(wkt);
    if (system && OSRGetAxesCount(system) > 2)
        OSRDemoteTo2D(system, NULL);
    return system;
}

char *ht_gdal_wkt(OGRSpatialReferenceH system)
{
    char *wkt = NULL;
    if (system)
        OSRExportToWktEx(system, &wkt, (const char *[]){"FORMAT=WKT2_2019", NULL});
    char *copy = wkt && *wkt ? g_strdup(wkt) : NULL;
    CPLFree(wkt);
    return copy;
}

bool ht_gdal_is_bare_longitude(GDALDatasetH dataset)
{
    double ground[6];
    if (GDALGetSpatialRef(dataset) || GDALGetGeoTransform(dataset, ground) != CE_None ||
        GDALGetMetadata(dataset, "GEOLOCATION"))
        return false;
    for (char **item = GDALGetMetadata(dataset, NULL); item && *item; item++)
        if (g_regex_match_simple("#units=degrees?_?(east|e)$", *item,
                                 G_REGEX_CASELESS | G_REGEX_RAW, 0))
            return true;
    return false;
}

/* GDAL makes up a local system for keys that name only a unit. That says nothing of the place. */
char *ht_gdal_dataset_system(GDALDatasetH dataset)
{
    double ground[6];
    bool is_grid = GDALGetGeoTransform(dataset, ground) == CE_None;
    if (ht_gdal_is_bare_longitude(dataset) ||
        (!is_grid && GDALGetGCPCount(dataset) == 0 && GDALGetMetadata(dataset, "RPC")))
        return g_strdup(SRS_WKT_WGS84_LAT_LONG);
    OGRSpatialReferenceH system = GDALGetGCPCount(dataset) && !is_grid
                                      ? GDALGetGCPSpatialRef(dataset)
                                      : GDALGetSpatialRef(dataset);
    return system && !OSRIsLocal(system) ? ht_gdal_wkt(system) : NULL;
}

char *ht_gdal_system_of(GBytes *tiff)
{
    HT_GDAL_CALL(call);
    g_auto(GDALDatasetH) dataset = ht_gdal_open_bytes(tiff);
    return dataset ? ht_gdal_dataset_system(dataset) : NULL;
}

/* ---- Comparing ---- */

static char *name_of(OGRSpatialReferenceH system)
{
    const char *authority = OSRGetAuthorityName(system, NULL), *name = OSRGetName(system);
    if (authority)
        return g_strdup_printf("%s:%s", authority, OSRGetAuthorityCode(system, NULL));
    char *terms = NULL;
    bool is_named = name && !g_str_has_prefix(name, "unknown") && !g_str_equal(name, "unnamed");
    if (!is_named)
        OSRExportToProj4(system, &terms);
    char *text = g_strdup_printf("\"%s\"", is_named ? name : terms ? terms : "unknown");
    CPLFree(terms);
    return text;
}

/* PROJ moves no point between WGS 84 and ETRS89, but those are a metre apart by now. */
static bool name_different_datums(OGRSpatialReferenceH a, OGRSpatialReferenceH b)
{
    const char *one = OSRGetAuthorityCode(a, "GEOGCS"), *other = OSRGetAuthorityCode(b, "GEOGCS");
    return one && other && !g_str_equal(one, other);
}

/* Tries the point, and two more about 10 km from it, to within about a centimetre. */
static bool moves_points(OGRSpatialReferenceH a, OGRSpatialReferenceH b, const double point[2])
{
    g_auto(OGRCoordinateTransformationH) change = OCTNewCoordinateTransformation(a, b);
    double metre = OSRIsGeographic(a) ? 1e-5 : 1 / OSRGetLinearUnits(a, NULL);
    for (int i = 0; change && i < 3; i++) {
        double x = point[0] - (i == 1) * copysign(1e4 * metre, point[0]);
        double y = point[1] - (i == 2) * copysign(1e4 * metre, point[1]), new_x = x, new_y = y;
        if (!OCTTransform(change, 1, &new_x, &new_y, NULL) ||
            !(hypot(new_x - x, new_y - y) < 0.01 * metre))
            return true;
    }
    return !change;
}

bool ht_gdal_same_system(const char *a, const char *b, const double point[2], char **names)
{
    static const char *const leniently[] = {"IGNORE_DATA_AXIS_TO_SRS_AXIS_MAPPING=YES",
                                            "CRITERION=EQUIVALENT_EXCEPT_AXIS_ORDER_GEOGCRS", NULL};
    HT_GDAL_CALL(call);
    g_auto(OGRSpatialReferenceH) one = ht_gdal_horizontal(a);
    g_auto(OGRSpatialReferenceH) other = ht_gdal_horizontal(b);
    if (!one || !other || OSRIsSameEx(one, other, leniently) ||
        (!name_different_datums(one, other) && !moves_points(one, other, point)))
        return true;
    g_autofree char *first = name_of(one), *second = name_of(other);
    *names = g_strdup_printf("%s and %s", first, second);
    return false;
}

/* ---- Choosing ---- */

char *ht_gdal_choose_system(const char *wanted, const char *own, bool strict, GError **error)
{
    HT_GDAL_CALL(call);
    bool is_code = !wanted[strspn(wanted, G_CSET_DIGITS)];
    g_autofree char *text = g_strconcat(is_code ? "EPSG:" : "", wanted, NULL);
    g_auto(OGRSpatialReferenceH) whole = parse(text);
    g_auto(OGRSpatialReferenceH) flat = ht_gdal_horizontal(text);
    if (!flat || !(OSRIsProjected(flat) || OSRIsGeographic(flat))) {
        ht_gdal_fail(error, HT_REFUSED,
                     "crs = %s is no coordinate system of a map that GDAL knows; give a code such "
                     "as EPSG:3857, a PROJ string or WKT",
                     wanted);
        return NULL;
    }
    g_auto(OGRSpatialReferenceH) old = parse(own);
    g_auto(OGRSpatialReferenceH) heights = part_of(old, "VERT_CS[");
    g_auto(OGRSpatialReferenceH) new_heights = part_of(whole, "VERT_CS[");
    if (strict && heights && new_heights && !OSRIsSameVertCS(heights, new_heights)) {
        ht_gdal_fail(error, HT_REFUSED,
                     "its heights are in %s, and halotile does not convert them to %s; leave the "
                     "vertical part out of `crs`",
                     OSRGetName(heights), OSRGetName(new_heights));
        return NULL;
    }
    if (!heights)
        return ht_gdal_wkt(strict ? whole : flat);
    g_autofree char *name = g_strdup_printf("%s + %s", OSRGetName(flat), OSRGetName(heights));
    g_auto(OGRSpatialReferenceH) both = OSRNewSpatialReference(NULL);
    return ht_gdal_wkt(OSRSetCompoundCS(both, name, flat, heights) == OGRERR_NONE ? both : flat);
}
