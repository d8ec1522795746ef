/* All that is read through GDAL, by way of its module:
 *
 *   names.c     which names are GDAL's, and which files on disk they stand for
 *   reader.c    any raster that GDAL opens
 *   polygons.c  a file of features, drawn on the main input's grid
 *   warp.c      any reader's images on another grid; warped.h has a map of that part
 *
 * Other formats use formats/gis.h. */
#ifndef HT_FORMATS_GDAL_TABLE_H
#define HT_FORMATS_GDAL_TABLE_H

#include "formats/gis.h"

/* It reads whatever no other format does, so it is not in their list. Its `usual` endings are only
 * the common ones, which an output's name loses. `claims` takes the names that are no plain files,
 * such as NETCDF:"a.nc":rain, /vsizip/a.zip/b.tif and a.zip/b.tif. */
extern const ht_format ht_gdal_format;

/* Whether a name with no format's ending is for GDAL: it exists, and is neither empty nor a TIFF. A
 * URL is judged by its ending alone. */
bool ht_gdal_takes(const char *path);

/* Takes a reader, and returns one whose images lie on the grid that `options` ask for. If it fails,
 * it closes the first. */
ht_reader *ht_warp_open(ht_reader *inner, const char *path, const ht_source_options *options,
                        const ht_reader *main, GError **error);

#endif
