/* The two halves of gdalwarp, offered apart. A mapping is GDAL's transformer, and resampling is its
 * warp kernel, which here looks positions up in a table. So the core projects each pixel only once,
 * to find both the samples that it must fetch and those of every band. */
#include <math.h>

#include <gdal_alg.h>
#include <gdalwarper.h>

#include "modules/gdal/internal.h"

/* GDAL interpolates positions along a row while that is right to this fraction of a pixel. */
#define MOST_ERROR 0.001

struct ht_gdal_mapping {
    GDALDatasetH image; /* it has a size and a place, and no bands */
    void *exact, *approximate;
};

/* ---- Mappings ---- */

static GDALDatasetH new_image(const ht_gdal_place *place)
{
    GDALDatasetH image = GDALCreate(GDALGetDriverByName("MEM"), "", (int)place->width,
                                    (int)place->height, 0, GDT_Byte, NULL);
    g_auto(OGRSpatialReferenceH) system = ht_gdal_horizontal(place->system);
    g_auto(GDALDatasetH) control = place->ground ? NULL : ht_gdal_open_bytes(place->control);
    if (place->ground) {
        GDALSetGeoTransform(image, (double *)place->ground);
        GDALSetSpatialRef(image, system);
    } else if (control && GDALGetGCPCount(control) > 0) {
        GDALSetGCPs2(image, GDALGetGCPCount(control), GDALGetGCPs(control), system);
    } else if (control) {
        GDALSetMetadata(image, GDALGetMetadata(control, "RPC"), "RPC");
    }
    return image;
}

ht_gdal_mapping *ht_gdal_map(const ht_gdal_place *place, const char *system, GError **error)
{
    HT_GDAL_CALL(call);
    g_auto(GDALDatasetH) image = new_image(place);
    g_auto(OGRSpatialReferenceH) target = ht_gdal_horizontal(place->system ? system : NULL);
    g_autofree char *wkt = ht_gdal_wkt(target);
    g_auto(ht_gdal_list) options = CSLSetNameValue(NULL, "DST_SRS", wkt);
    /* GDAL would take the transform 0, 1, 0, 0, 0, 1 for none. */
    options = CSLSetNameValue(options, "SRC_METHOD", place->ground ? "GEOTRANSFORM" : NULL);
    void *exact = GDALCreateGenImgProjTransformer2(image, NULL, options);
    if (!exact) {
        ht_gdal_check(&call, false, "cannot reproject it", error);
        return NULL;
    }
    ht_gdal_mapping *mapping = g_new(ht_gdal_mapping, 1);
    *mapping =
        (ht_gdal_mapping){g_steal_pointer(&image), exact,
                          GDALCreateApproxTransformer(GDALGenImgProjTransform, exact, MOST_ERROR)};
    return mapping;
}

void ht_gdal_unmap(ht_gdal_mapping *mapping)
{
    HT_GDAL_CALL(call);
    GDALDestroyApproxTransformer(mapping->approximate);
    GDALDestroyGenImgProjTransformer(mapping->exact);
    GDALClose(mapping->image);
    g_free(mapping);
}

bool ht_gdal_suggest(ht_gdal_mapping *mapping, double extent[4], double *side, GError **error)
{
    HT_GDAL_CALL(call);
    double ground[6] = {0};
    int width = 0, height = 0;
    CPLErr status = GDALSuggestedWarpOutput2(mapping->image, GDALGenImgProjTransform,
                                             mapping->exact, ground, &width, &height, extent, 0);
    *side = ground[1];
    return (status == CE_None && isnormal(*side)) ||
           ht_gdal_check(&call, false, "cannot find its extent in the new coordinate system",
                         error);
}

static void CPL_STDCALL ignore_error(CPLErr level G_GNUC_UNUSED, CPLErrorNum number G_GNUC_UNUSED,
                                     const char *text G_GNUC_UNUSED)
{
}

/* A point that a projection cannot reach is no failure: it lies outside the image. */
void ht_gdal_locate(ht_gdal_mapping *mapping, int count, double *x, double *y)
{
    g_autofree double *z = g_new0(double, count);
    g_autofree int *found = g_new0(int, count);
    CPLPushErrorHandler(ignore_error);
    GDALApproxTransform(mapping->approximate, TRUE, count, x, y, z, found);
    CPLPopErrorHandler();
    for (int i = 0; i < count; i++)
        if (!found[i] || !isfinite(x[i]) || !isfinite(y[i]))
            x[i] = y[i] = NAN;
}

/* ---- Resampling ---- */

/* The kernel asks only for the centres of pixels, or only for their corners. */
static int look_up(void *user, int to_source, int count, double *x, double *y,
                   double *z G_GNUC_UNUSED, int *found)
{
    const ht_gdal_resampling *job = user;
    const ht_region *to = &job->to.region, *from = &job->from.region;
    double width = (double)ht_extent(to, HT_X), height = (double)ht_extent(to, HT_Y);
    for (int i = 0; i < count; i++) {
        found[i] = to_source && x[i] >= 0 && x[i] < width + 1 && y[i] >= 0 && y[i] < height + 1;
        int64_t index = found[i] ? (int64_t)y[i] * job->stride + (int64_t)x[i] : 0;
        found[i] = found[i] && !isnan(job->x[index]);
        x[i] = found[i] ? job->x[index] - (double)from->start[HT_X] : HUGE_VAL;
        y[i] = found[i] ? job->y[index] - (double)from->start[HT_Y] : HUGE_VAL;
    }
    return TRUE;
}

/* Without a scale of its own, each block would get a kernel of a slightly different width. */
static GDALWarpOptions *new_options(const ht_gdal_resampling *job, GDALDatasetH from)
{
    static const GDALResampleAlg kernels[] = {[HT_WARP_NEAREST] = GRA_NearestNeighbour,
                                              [HT_WARP_LINEAR] = GRA_Bilinear,
                                              [HT_WARP_CUBIC] = GRA_Cubic,
                                              [HT_WARP_LANCZOS] = GRA_Lanczos,
                                              [HT_WARP_AREA] = GRA_Average,
                                              [HT_WARP_MODE] = GRA_Mode};
    GDALWarpOptions *options = GDALCreateWarpOptions();
    options->hSrcDS = from;
    options->eResampleAlg = kernels[job->kernel];
    options->eWorkingDataType = GDALGetRasterDataType(GDALGetRasterBand(from, 1));
    options->pfnTransformer = look_up;
    options->pTransformerArg = (void *)job;
    GDALWarpInitDefaultBandMapping(options, 1);
    if (job->has_invalid)
        GDALWarpInitSrcNoDataReal(options, NAN);
    char text[G_ASCII_DTOSTR_BUF_SIZE], **list = CSLSetNameValue(NULL, "NUM_THREADS", "1");
    list = CSLSetNameValue(list, "XSCALE", g_ascii_dtostr(text, sizeof text, job->scale[HT_X]));
    list = CSLSetNameValue(list, "YSCALE", g_ascii_dtostr(text, sizeof text, job->scale[HT_Y]));
    options->papszWarpOptions = list;
    return options;
}

bool ht_gdal_resample(const ht_gdal_resampling *job, GError **error)
{
    HT_GDAL_CALL(call);
    g_auto(GDALDatasetH) from = ht_gdal_wrap(&job->from);
    GDALWarpOptions *options = new_options(job, from);
    GDALWarpOperationH operation = GDALCreateWarpOperation(options);
    bool done = operation &&
                GDALWarpRegionToBuffer(operation, 0, 0, (int)ht_extent(&job->to.region, HT_X),
                                       (int)ht_extent(&job->to.region, HT_Y), job->to.data,
                                       options->eWorkingDataType, 0, 0, GDALGetRasterXSize(from),
                                       GDALGetRasterYSize(from)) == CE_None;
    GDALDestroyWarpOperation(operation);
    GDALDestroyWarpOptions(options);
    return ht_gdal_check(&call, done, "cannot resample it", error);
}
