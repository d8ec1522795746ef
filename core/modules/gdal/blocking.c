/* Chooses the blocks in which a dataset is read. They are whole multiples of the file's own where
 * that is possible, and large enough that the cost of a call into GDAL does not count. */
#include <string.h>

#include "modules/gdal/internal.h"

enum { LEAST_SIDE = 256, VRT_SIDE = 512, STRIP_BYTES = 1 << 19, MOST_BYTES = 8 << 20 };

static bool has_driver(GDALDatasetH dataset, const char *const *names)
{
    GDALDriverH driver = GDALGetDatasetDriver(dataset);
    return driver && g_strv_contains(names, GDALGetDriverShortName(driver));
}

/* Whether a row costs as much as all the rows above it, unless those have just been read. */
static bool is_sequential(GDALDatasetH dataset)
{
    static const char *const drivers[] = {"PNG",  "JPEG",           "BIGGIF", "AAIGrid",
                                          "GSAG", "GRASSASCIIGrid", "XYZ",    NULL};
    const char *name = GDALGetDescription(dataset);
    return has_driver(dataset, drivers) || strstr(name, "/vsizip/") || strstr(name, "/vsigzip/");
}

/* These drivers hold a lock of their own, or keep the whole image for each open dataset. */
bool ht_gdal_wants_one_handle(GDALDatasetH dataset)
{
    static const char *const drivers[] = {"netCDF", "HDF4Image", "HDF5Image", "GRIB",
                                          "WEBP",   "GIF",       "HEIF",      NULL};
    return is_sequential(dataset) || has_driver(dataset, drivers);
}

ht_blocking ht_gdal_choose_blocking(GDALDatasetH dataset, const ht_gdal_form *form)
{
    int own_width = 1, own_height = 1;
    GDALGetBlockSize(GDALGetRasterBand(dataset, 1), &own_width, &own_height);
    const char *interleave = GDALGetMetadataItem(dataset, "INTERLEAVE", "IMAGE_STRUCTURE");
    bool planar = form->bands > 4 && g_strcmp0(interleave, "PIXEL") != 0;
    int64_t pixel = (int64_t)GDALGetDataTypeSizeBytes(form->type) * (planar ? 1 : form->bands);
    int64_t side = has_driver(dataset, (const char *[]){"VRT", NULL}) ? VRT_SIDE : LEAST_SIDE;
    bool in_strips = own_width >= GDALGetRasterXSize(dataset);

    int64_t width = MIN(ht_round_up(side, own_width), GDALGetRasterXSize(dataset));
    int64_t rows = in_strips ? MAX(STRIP_BYTES / (width * pixel), 1) : side;
    int64_t height = MIN(ht_round_up(rows, own_height), GDALGetRasterYSize(dataset));
    height = CLAMP(MOST_BYTES / (width * pixel), 1, height);
    bool streams = in_strips && !planar && is_sequential(dataset);
    /* A decoder such as OpenJPEG's holds its block in 32 bits a sample. */
    int64_t decoded = (int64_t)own_width * own_height * 4 * (planar ? 1 : form->bands);
    return (ht_blocking){.width = width,
                         .height = height,
                         .planar = planar,
                         .access = streams ? HT_ACCESS_STREAMED : HT_ACCESS_DECODED,
                         .thread_bytes =
                             ht_gdal_wants_one_handle(dataset) ? 0 : MIN(2 * decoded, 64 << 20)};
}
