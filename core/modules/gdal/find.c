/* Gets from the name that a user gave to one dataset. A container, such as a NetCDF file or a zip,
 * needs no `layer` if it holds only one raster. Otherwise the refusal lists what it holds. */
#include <string.h>

#include "modules/gdal/internal.h"

static GDALDatasetH open_raster(const char *name)
{
    return GDALOpenEx(name, GDAL_OF_RASTER | GDAL_OF_VERBOSE_ERROR, NULL, NULL, NULL);
}

static bool ends_in(const char *name, const char *ending)
{
    return g_ascii_strcasecmp(CPLGetExtension(name), ending) == 0;
}

GDALDatasetH ht_gdal_open_vector(const char *name)
{
    g_autofree char *inside = g_strconcat("/vsizip/", name, NULL);
    GDALDatasetH dataset = GDALOpenEx(name, GDAL_OF_VECTOR, NULL, NULL, NULL);
    return dataset || !ends_in(name, "zip") ? dataset
                                            : GDALOpenEx(inside, GDAL_OF_VECTOR, NULL, NULL, NULL);
}

/* ---- Containers ---- */

/* The rasters in a container: what the user calls each, and the name that opens it. */
typedef struct contents {
    GPtrArray *labels, *names;
} contents;

static void clear_contents(contents *self)
{
    g_ptr_array_unref(self->labels);
    g_ptr_array_unref(self->names);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(contents, clear_contents)

/* A subdataset's name is like NETCDF:"a.nc":rain or GPKG:a.gpkg:rain, and its label is the rest
 * after the file. */
static void add_subdatasets(contents *self, GDALDatasetH dataset)
{
    for (char **item = GDALGetMetadata(dataset, "SUBDATASETS"); item && *item; item++) {
        const char *name = strstr(*item, "_NAME=");
        if (!name || name > strchr(*item, '='))
            continue;
        name += strlen("_NAME=");
        const char *file = GDALGetDescription(dataset), *label = strstr(name, file);
        label = label ? label + strlen(file) : name;
        label += strspn(label, "\":/");
        g_ptr_array_add(self->labels,
                        *label ? g_strdup(label) : g_strdup_printf("%u", self->labels->len + 1));
        g_ptr_array_add(self->names, g_strdup(name));
    }
}

/* Overviews and masks are rasters too, and macOS adds a hidden twin of each file. */
static void add_members(contents *self, const char *archive)
{
    g_autofree char *root = g_strconcat("/vsizip/", archive, NULL);
    g_auto(ht_gdal_list) members = VSIReadDirRecursive(root);
    for (char **member = members; member && *member; member++) {
        g_autofree char *name = g_strconcat(root, "/", *member, NULL);
        if (g_str_has_suffix(name, "/") || strstr(name, "__MACOSX/") || ends_in(name, "ovr") ||
            ends_in(name, "msk") || ends_in(name, "aux") || ends_in(name, "hdr") ||
            !GDALIdentifyDriverEx(name, GDAL_OF_RASTER, NULL, NULL))
            continue;
        g_ptr_array_add(self->labels, g_strdup(*member));
        g_ptr_array_add(self->names, g_steal_pointer(&name));
    }
}

static const char *choose(const contents *self, const char *layer, GError **error)
{
    for (guint i = 0; i < self->labels->len; i++)
        if (layer ? g_str_equal(layer, self->labels->pdata[i]) : self->labels->len == 1)
            return self->names->pdata[i];
    g_autofree char *labels = ht_gdal_some_names(self->labels);
    if (layer)
        ht_gdal_fail(error, HT_REFUSED, "it has no layer called %s; it has %s", layer, labels);
    else
        ht_gdal_fail(error, HT_REFUSED, "it holds %u rasters; set `layer` to one of %s",
                     self->labels->len, labels);
    return NULL;
}

/* A file of one variable opens as that variable, and lists no subdatasets. */
static bool is_called(GDALDatasetH dataset, const char *layer)
{
    GDALRasterBandH band = GDALGetRasterBand(dataset, 1);
    return !g_strcmp0(layer, GDALGetMetadataItem(band, "NETCDF_VARNAME", NULL)) ||
           !g_strcmp0(layer, GDALGetMetadataItem(dataset, "IDENTIFIER", NULL));
}

static void *explain_failure(ht_gdal_call *call, const char *name, GError **error)
{
    g_autofree char *cause = g_steal_pointer(&call->failure);
    g_auto(GDALDatasetH) vector = ht_gdal_open_vector(name);
    if (vector && GDALDatasetGetLayerCount(vector) > 0)
        ht_gdal_fail(error, HT_GDAL_IS_VECTOR, "it holds features, and no raster");
    else if (!cause || strstr(cause, "not recognized as"))
        ht_gdal_fail(error, HT_FAILED, "this is not a TIFF, nor any raster that GDAL knows");
    else
        ht_gdal_fail(error, HT_FAILED, "cannot open it: %s", cause);
    return NULL;
}

GDALDatasetH ht_gdal_find(ht_gdal_call *call, const char *name, const char *layer, char **found,
                          GError **error)
{
    *found = g_strconcat(ends_in(name, "gz") && !strstr(name, "/vsigzip/") ? "/vsigzip/" : "", name,
                         NULL);
    g_auto(GDALDatasetH) dataset = open_raster(*found);
    bool has_bands = dataset && GDALGetRasterCount(dataset) > 0;
    if (has_bands && (!layer || is_called(dataset, layer)))
        return g_steal_pointer(&dataset);

    g_auto(contents)
        inside = {g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(g_free)};
    if (dataset)
        add_subdatasets(&inside, dataset);
    else if (ends_in(name, "zip"))
        add_members(&inside, name);
    if (inside.names->len == 0 && has_bands) {
        ht_gdal_fail(error, HT_REFUSED, "it has no layer called %s; leave `layer` out", layer);
        return NULL;
    }
    if (inside.names->len == 0)
        return explain_failure(call, *found, error);
    const char *chosen = choose(&inside, layer, error);
    if (!chosen)
        return NULL;
    g_free(*found);
    *found = g_strdup(chosen);
    ht_gdal_forgive(call);
    GDALDatasetH part = open_raster(chosen);
    return part ? part : explain_failure(call, chosen, error);
}

/* ---- The files of a dataset ---- */

static void add_files(const char *name, GPtrArray *names, GHashTable *seen)
{
    g_auto(GDALDatasetH) dataset =
        GDALOpenEx(name, GDAL_OF_RASTER | GDAL_OF_VECTOR, NULL, NULL, NULL);
    g_auto(ht_gdal_list) files = dataset ? GDALGetFileList(dataset) : NULL;
    for (char **file = files; file && *file; file++)
        if (g_hash_table_add(seen, g_canonicalize_filename(*file, NULL)))
            g_ptr_array_add(names, g_strdup(*file));
}

/* GDAL lists the parts of a VRT, but not the parts of those parts. */
void ht_gdal_list_files(const char *name, GPtrArray *names)
{
    HT_GDAL_CALL(call);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    guint first = names->len;
    add_files(name, names, seen);
    for (guint i = first; i < names->len; i++)
        if (ends_in(names->pdata[i], "vrt") && !g_str_equal(names->pdata[i], name))
            add_files(names->pdata[i], names, seen);
}
