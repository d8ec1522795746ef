/* Chooses how a dataset's bands are served, and writes the model that describes them so. The model
 * is put together as a dataset in memory, which GDAL then copies to a GeoTIFF. */
#include <math.h>
#include <string.h>

#include "modules/gdal/internal.h"

enum { MOST_BANDS = 4096, INDICES = 1 << 16 };

/* Returns whether the band has a nodata value. */
static bool get_nodata(GDALRasterBandH band, double *value)
{
    int has = 0;
    *value = GDALGetRasterNoDataValue(band, &has);
    return has;
}

static bool is_placed(GDALDatasetH dataset)
{
    double ground[6];
    return GDALGetGeoTransform(dataset, ground) == CE_None || GDALGetGCPCount(dataset) > 0;
}

/* ---- The form ---- */

/* A TIFF can hold only such a palette. */
static GDALColorTableH palette_of(GDALDatasetH dataset, GDALDataType type)
{
    bool fits = GDALGetRasterCount(dataset) == 1 && (type == GDT_Byte || type == GDT_UInt16);
    return fits ? GDALGetRasterColorTable(GDALGetRasterBand(dataset, 1)) : NULL;
}

/* The nodata index becomes transparent, and there is an alpha band only if some index needs it. */
static void serve_colours(GDALDatasetH dataset, GDALColorTableH palette, bool obeys_nodata,
                          ht_gdal_form *form)
{
    double nodata = 0;
    bool has_nodata = obeys_nodata && get_nodata(GDALGetRasterBand(dataset, 1), &nodata);
    *form = (ht_gdal_form){GDT_Byte, 3, .colours = g_malloc0_n(INDICES, 4)};
    for (int i = 0; i < MIN(GDALGetColorEntryCount(palette), INDICES); i++) {
        GDALColorEntry entry = {0};
        GDALGetColorEntryAsRGB(palette, i, &entry);
        uint8_t alpha = has_nodata && i == nodata ? 0 : entry.c4;
        memcpy(form->colours[i], (uint8_t[]){entry.c1, entry.c2, entry.c3, alpha}, 4);
        form->bands = alpha == UINT8_MAX ? form->bands : 4;
    }
}

/* An image has one nodata value. If the bands disagree, they are served as floats with NaN. */
static void unify_nodata(GDALDatasetH dataset, ht_gdal_form *form)
{
    g_autofree double *values = g_new(double, form->bands);
    bool agree = true;
    for (int i = 0; i < form->bands; i++) {
        GDALRasterBandH band = GDALGetRasterBand(dataset, i + 1);
        if (!get_nodata(band, &values[i]))
            values[i] = NAN;
        else if (GDALGetRasterDataType(band) == GDT_Float32)
            values[i] = (float)values[i];
        agree &= values[i] == values[0] || (isnan(values[i]) && isnan(values[0])) ||
                 GDALGetRasterColorInterpretation(band) == GCI_AlphaBand;
    }
    if (agree)
        return;
    form->type = GDALDataTypeUnion(form->type, GDT_Float32);
    form->nodata = g_steal_pointer(&values);
}

bool ht_gdal_choose_form(GDALDatasetH dataset, const ht_source_options *options, ht_gdal_form *form,
                         GError **error)
{
    form->bands = GDALGetRasterCount(dataset);
    if (form->bands < 1 || form->bands > MOST_BANDS)
        return ht_gdal_fail(error, HT_FAILED, "it has %d bands, and halotile reads 1 to 4,096",
                            form->bands);
    form->type = GDALGetRasterDataType(GDALGetRasterBand(dataset, 1));
    for (int band = 2; band <= form->bands; band++)
        form->type =
            GDALDataTypeUnion(form->type, GDALGetRasterDataType(GDALGetRasterBand(dataset, band)));
    if (GDALDataTypeIsComplex(form->type))
        return ht_gdal_fail(error, HT_FAILED, "it has complex samples, which halotile cannot read");

    GDALColorTableH palette = palette_of(dataset, form->type);
    bool obeys_nodata = options->nodata_choice == HT_NODATA_AUTO;
    if (palette && (options->palette ? options->palette == HT_PALETTE_RGB : !is_placed(dataset)))
        serve_colours(dataset, palette, obeys_nodata, form);
    else if (obeys_nodata && !GDALGetMetadataItem(dataset, "NODATA_VALUES", NULL))
        unify_nodata(dataset, form);
    return true;
}

static const char *structure_item(GDALDatasetH dataset, const char *name)
{
    return GDALGetMetadataItem(GDALGetRasterBand(dataset, 1), name, "IMAGE_STRUCTURE");
}

int ht_gdal_stated_bits(GDALDatasetH dataset, const ht_gdal_form *form)
{
    const char *text = structure_item(dataset, "NBITS");
    int64_t bits = text ? g_ascii_strtoll(text, NULL, 10) : 0;
    bool applies = !form->colours && !GDALDataTypeIsSigned(form->type) && bits > 0 &&
                   bits < GDALGetDataTypeSizeBits(form->type);
    return applies ? (int)bits : 0;
}

/* ---- Metadata ---- */

/* Whether an item tells how the samples were stored or turned, which the model says in its own
 * terms, or would not be true of an output. NetCDF repeats the attributes of each variable as items
 * like rain#units. */
static bool is_about_storage(const char *item)
{
    static const char *const names[] = {
        "EXIF_Orientation=", "EXIF_Pixel", "scale_factor=", "add_offset=", "_FillValue=",
        "missing_value=",    "valid_",     "actual_range=", "units=",      "grid_mapping=",
        "EXIF_MakerNote=",   "halotile",   "_Unsigned=",    "coordinates="};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_str_has_prefix(item, names[i]))
            return true;
    return item[strcspn(item, "#=")] == '#' && !g_str_has_prefix(item, "NC_GLOBAL#");
}

static void copy_items(GDALMajorObjectH to, GDALMajorObjectH from)
{
    g_autoptr(GPtrArray) kept = g_ptr_array_new();
    for (char **item = GDALGetMetadata(from, NULL); item && *item; item++)
        if (!is_about_storage(*item))
            g_ptr_array_add(kept, *item);
    g_ptr_array_add(kept, NULL);
    GDALSetMetadata(to, (char **)kept->pdata, NULL);
}

static void copy_nodata(GDALRasterBandH to, GDALRasterBandH from)
{
    double nodata = 0;
    if (!get_nodata(from, &nodata))
        return;
#if GDAL_VERSION_NUM >= GDAL_COMPUTE_VERSION(3, 5, 0)
    if (GDALGetRasterDataType(to) == GDT_Int64) {
        GDALSetRasterNoDataValueAsInt64(to, GDALGetRasterNoDataValueAsInt64(from, NULL));
        return;
    }
    if (GDALGetRasterDataType(to) == GDT_UInt64) {
        GDALSetRasterNoDataValueAsUInt64(to, GDALGetRasterNoDataValueAsUInt64(from, NULL));
        return;
    }
#endif
    GDALSetRasterNoDataValue(to, nodata);
}

static void copy_band(GDALRasterBandH to, GDALRasterBandH from, const ht_gdal_form *form,
                      GDALColorTableH palette)
{
    copy_items(to, from);
    GDALSetDescription(to, GDALGetDescription(from));
    GDALSetRasterScale(to, GDALGetRasterScale(from, NULL));
    GDALSetRasterOffset(to, GDALGetRasterOffset(from, NULL));
    GDALSetRasterUnitType(to, GDALGetRasterUnitType(from));
    if (form->nodata)
        GDALSetRasterNoDataValue(to, NAN);
    else
        copy_nodata(to, from);
    GDALColorInterp meaning = GDALGetRasterColorInterpretation(from);
    if (palette)
        GDALSetRasterColorTable(to, palette);
    if (palette || meaning != GCI_PaletteIndex)
        GDALSetRasterColorInterpretation(to, palette ? GCI_PaletteIndex : meaning);
    if (GDALGetRasterCategoryNames(from) || (!palette && meaning == GCI_PaletteIndex))
        GDALSetMetadataItem(to, "LAYER_TYPE", "thematic", NULL);
}

static void copy_place(GDALDatasetH to, GDALDatasetH from)
{
    double ground[6];
    if (GDALGetGeoTransform(from, ground) == CE_None) {
        GDALSetGeoTransform(to, ground);
        GDALSetSpatialRef(to, GDALGetSpatialRef(from));
        if (ht_gdal_is_bare_longitude(from))
            GDALSetProjection(to, SRS_WKT_WGS84_LAT_LONG);
    } else if (GDALGetGCPCount(from) > 0) {
        GDALSetGCPs2(to, GDALGetGCPCount(from), GDALGetGCPs(from), GDALGetGCPSpatialRef(from));
    }
    GDALSetMetadata(to, GDALGetMetadata(from, "RPC"), "RPC");
}

/* GDAL serves a CMYK picture as RGB, which its profile does not describe. */
static void copy_profile(GDALDatasetH to, GDALDatasetH from)
{
    const char *stored = GDALGetMetadataItem(from, "SOURCE_COLOR_SPACE", "IMAGE_STRUCTURE");
    const char *profile = GDALGetMetadataItem(from, "SOURCE_ICC_PROFILE", "COLOR_PROFILE");
    if (profile && !(stored && strchr(stored, 'K')))
        GDALSetMetadataItem(to, "SOURCE_ICC_PROFILE", profile, "COLOR_PROFILE");
}

/* ---- The GeoTIFF ---- */

static GDALDatasetH new_pixel(int bands, GDALDataType type)
{
    return GDALCreate(GDALGetDriverByName("MEM"), "", 1, 1, bands, type, NULL);
}

/* What the tags cannot hold goes into a side file, which is removed with the folder. */
static GBytes *write_tiff(ht_gdal_call *call, GDALDatasetH pixel, char **options, GError **error)
{
    g_autofree char *folder = ht_gdal_scratch_name();
    g_autofree char *name = g_strconcat(folder, "/model.tif", NULL);
    VSIMkdir(folder, 0700);
    ht_gdal_forgive(call);
    GDALDatasetH tiff =
        GDALCreateCopy(GDALGetDriverByName("GTiff"), name, pixel, FALSE, options, NULL, NULL);
    if (tiff)
        GDALClose(tiff);
    vsi_l_offset size = 0;
    const GByte *data = tiff ? VSIGetMemFileBuffer(name, &size, FALSE) : NULL;
    GBytes *model = data ? g_bytes_new(data, size) : NULL;
    VSIRmdirRecursive(folder);
    if (!model)
        ht_gdal_check(call, false, "cannot describe it as a GeoTIFF", error);
    return model;
}

static bool states_system(GBytes *model)
{
    g_auto(GDALDatasetH) dataset = ht_gdal_open_bytes(model);
    return dataset && GDALGetSpatialRef(dataset);
}

/* Has the dataset carry its system as the name of a local one, which GDAL stores as a citation. */
static void cite_system(GDALDatasetH pixel)
{
    OGRSpatialReferenceH own = GDALGetSpatialRef(pixel), local = OSRNewSpatialReference(NULL);
    char *wkt = NULL, *unit = NULL;
    const char *form = OSRIsProjected(own) ? "FORMAT=WKT1_ESRI" : "FORMAT=WKT2";
    if (OSRExportToWktEx(own, &wkt, (const char *[]){form, NULL}) == OGRERR_NONE) {
        g_autofree char *citation = g_strconcat("ESRI PE String = ", wkt, NULL);
        OSRSetLocalCS(local, citation);
        double metres = OSRGetLinearUnits(own, &unit);
        OSRSetLinearUnits(local, unit, metres);
        GDALSetSpatialRef(pixel, local);
    }
    CPLFree(wkt);
    OSRRelease(local);
}

/* GeoTIFF has no keys for a few systems, such as Equal Earth or a rotated pole. ArcGIS stores those
 * as text in the citation of a projected system, and GDAL reads them from there. */
static GBytes *write_model(ht_gdal_call *call, GDALDatasetH pixel, char **options, GError **error)
{
    enum { GENERAL_CITATION = 1026, PROJECTED_CITATION = 3073, ASCII_PARAMS = 34737 };
    GBytes *model = write_tiff(call, pixel, options, error);
    if (!model || !GDALGetSpatialRef(pixel) || states_system(model))
        return model;
    g_bytes_unref(model);
    cite_system(pixel);
    if (!(model = write_tiff(call, pixel, options, error)))
        return NULL;
    gsize size = 0;
    char *data = g_bytes_unref_to_data(model, &size);
    const uint16_t key[] = {GENERAL_CITATION, ASCII_PARAMS};
    char *found = memmem(data, size, key, sizeof key);
    if (found)
        memcpy(found, &(uint16_t){PROJECTED_CITATION}, sizeof *key);
    return g_bytes_new_take(data, size);
}

static bool is_rgb(GDALDatasetH pixel)
{
    bool so_far = GDALGetRasterCount(pixel) >= 3;
    for (int i = 0; i < 3 && so_far; i++)
        so_far = GDALGetRasterColorInterpretation(GDALGetRasterBand(pixel, i + 1)) ==
                 (GDALColorInterp)(GCI_RedBand + i);
    return so_far;
}

/* An output takes its default compression from the model. */
static char **choose_options(GDALDatasetH dataset, GDALDatasetH pixel, const ht_gdal_form *form)
{
    char **options = CSLSetNameValue(NULL, "COMPRESS", "DEFLATE");
    if (is_rgb(pixel))
        options = CSLSetNameValue(options, "PHOTOMETRIC", "RGB");
    else if (!palette_of(pixel, form->type))
        options = CSLSetNameValue(options, "PHOTOMETRIC", "MINISBLACK");
    int bits = ht_gdal_stated_bits(dataset, form);
    if (bits && form->type == GDT_Byte)
        options = CSLSetNameValue(options, "NBITS", CPLSPrintf("%d", bits));
    if (form->type == GDT_Byte && !form->colours)
        options = CSLSetNameValue(options, "PIXELTYPE", structure_item(dataset, "PIXELTYPE"));
    return options;
}

GBytes *ht_gdal_describe(ht_gdal_call *call, GDALDatasetH dataset, const ht_gdal_form *form,
                         GError **error)
{
    g_auto(GDALDatasetH) pixel = new_pixel(form->bands, form->type);
    copy_items(pixel, dataset);
    copy_place(pixel, dataset);
    copy_profile(pixel, dataset);
    for (int i = 0; i < form->bands; i++) {
        GDALRasterBandH band = GDALGetRasterBand(pixel, i + 1);
        if (form->colours)
            GDALSetRasterColorInterpretation(band, (GDALColorInterp)(GCI_RedBand + i));
        else
            copy_band(band, GDALGetRasterBand(dataset, i + 1), form,
                      palette_of(dataset, form->type));
    }
    g_auto(ht_gdal_list) options = choose_options(dataset, pixel, form);
    return write_model(call, pixel, options, error);
}

GBytes *ht_gdal_model_of(const ht_gdal_place *place, GError **error)
{
    HT_GDAL_CALL(call);
    g_auto(GDALDatasetH) pixel = new_pixel(1, GDT_Byte);
    GDALSetGeoTransform(pixel, (double *)place->ground);
    if (place->system)
        GDALSetProjection(pixel, place->system);
    return write_model(&call, pixel, (char *[]){"COMPRESS=DEFLATE", NULL}, error);
}

GDALDatasetH ht_gdal_open_bytes(GBytes *tiff)
{
    g_autofree char *name = ht_gdal_scratch_name();
    gsize size = 0;
    GByte *data = (GByte *)g_bytes_get_data(tiff, &size);
    VSIFCloseL(VSIFileFromMemBuffer(name, data, size, FALSE));
    GDALDatasetH dataset = GDALOpenEx(name, GDAL_OF_RASTER, (const char *[]){"GTiff", NULL}, NULL,
                                      (const char *[]){NULL});
    VSIUnlink(name);
    return dataset;
}
