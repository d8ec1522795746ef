/* Finds truncated files that GDAL would read without an error, also among the parts of a VRT. */
#include <math.h>
#include <string.h>

#include <cpl_minixml.h>

#include "modules/gdal/internal.h"

/* The drivers of ENVI and of classic NetCDF take the missing end of a file for zeros. Neither is
 * compressed, so a file that is smaller than its samples has been cut off. */
static bool check_length(GDALDatasetH dataset, GError **error)
{
    const char *driver = GDALGetDriverShortName(GDALGetDatasetDriver(dataset));
    bool is_envi =
        g_str_equal(driver, "ENVI") && !GDALGetMetadataItem(dataset, "file_compression", "ENVI");
    if (!is_envi && !g_str_equal(driver, "netCDF"))
        return true;
    g_auto(ht_gdal_list) files = GDALGetFileList(dataset);
    VSILFILE *file = files ? VSIFOpenL(files[0], "rb") : NULL;
    if (!file)
        return true;
    char magic[4] = {0};
    bool is_plain = is_envi || (VSIFReadL(magic, 3, 1, file) && g_str_equal(magic, "CDF"));
    double size = VSIFSeekL(file, 0, SEEK_END) == 0 ? (double)VSIFTellL(file) : INFINITY;
    VSIFCloseL(file);
    const char *offset = GDALGetMetadataItem(dataset, "header_offset", "ENVI");
    double needed =
        (offset ? CPLAtof(offset) : 0) +
        (double)GDALGetRasterXSize(dataset) * GDALGetRasterYSize(dataset) *
            GDALGetRasterCount(dataset) *
            GDALGetDataTypeSizeBytes(GDALGetRasterDataType(GDALGetRasterBand(dataset, 1)));
    return !is_plain || size >= needed ||
           ht_gdal_fail(error, HT_FAILED,
                        "the file is truncated: it has %.0f bytes, but its samples need %.0f", size,
                        needed);
}

/* Goes by the name, since a VRT may have thousands of parts, and opening one may take a request. */
static bool may_hide_a_cut(const char *name)
{
    static const char *const safe[] = {"tif", "tiff", "jp2", "png", "jpg", "jpeg", NULL};
    g_autofree char *path = g_strndup(name, strcspn(name, "?"));
    g_autofree char *ending = g_ascii_strdown(CPLGetExtension(path), -1);
    return !g_strv_contains(safe, ending);
}

static bool check_dataset(GDALDatasetH dataset, GHashTable *seen, GError **error);

/* A part that cannot be opened is left to fail when it is read. */
static bool check_part(const CPLXMLNode *source, const char *folder, GHashTable *seen,
                       GError **error)
{
    const char *given = CPLGetXMLValue(source, NULL, "");
    if (!may_hide_a_cut(given))
        return true;
    /* The file of a variable stands in quotes, as in NETCDF:"rain.nc":total. */
    g_auto(GStrv) pieces = g_strsplit(given, "\"", 3);
    char **file = g_strv_length(pieces) == 3 ? &pieces[1] : &pieces[0];
    if (*file && CPLTestBool(CPLGetXMLValue(source, "relativeToVRT", "0"))) {
        g_autofree char *relative = *file;
        *file = g_strdup(CPLProjectRelativeFilename(folder, relative));
    }
    g_autofree char *name = g_strjoinv("\"", pieces);
    if (!g_hash_table_add(seen, g_canonicalize_filename(name, "/")))
        return true;
    /* No other driver needs the check, and some read a whole file to open it. */
    static const char *const drivers[] = {"ENVI", "netCDF", "VRT", NULL};
    g_auto(GDALDatasetH) part = GDALOpenEx(name, GDAL_OF_RASTER, drivers, NULL, NULL);
    if (!part || GDALGetRasterCount(part) == 0 || check_dataset(part, seen, error))
        return true;
    /* The rest of a URL may hold credentials. */
    g_autofree char *shown = g_strndup(given, strcspn(given, "?"));
    g_prefix_error(error, "%s: ", strstr(shown, "://") ? CPLGetFilename(shown) : shown);
    return false;
}

static bool check_parts(const CPLXMLNode *node, const char *folder, GHashTable *seen,
                        GError **error)
{
    for (; node; node = node->psNext) {
        bool is_source =
            EQUAL(node->pszValue, "SourceFilename") || EQUAL(node->pszValue, "SourceDataset");
        if (node->eType == CXT_Element &&
            !(is_source ? check_part(node, folder, seen, error)
                        : check_parts(node->psChild, folder, seen, error)))
            return false;
    }
    return true;
}

/* The parts come from the VRT's text, because GDAL's list of files asks a server about each. */
static bool check_dataset(GDALDatasetH dataset, GHashTable *seen, GError **error)
{
    if (!g_str_equal(GDALGetDriverShortName(GDALGetDatasetDriver(dataset)), "VRT"))
        return check_length(dataset, error);
    char **text = GDALGetMetadata(dataset, "xml:VRT");
    CPLXMLNode *tree = text && *text ? CPLParseXMLString(*text) : NULL;
    g_autofree char *folder = g_strdup(CPLGetPath(GDALGetDescription(dataset)));
    bool is_whole = check_parts(tree, folder, seen, error);
    CPLDestroyXMLNode(tree);
    return is_whole;
}

bool ht_gdal_check_lengths(ht_gdal_call *call, GDALDatasetH dataset, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (!check_dataset(dataset, seen, error))
        return false;
    if (g_hash_table_size(seen) > 0)
        ht_gdal_forgive(call);
    return true;
}
