/* What the other formats need of GDAL's: its module, and its view of a file with side files. The
 * code is in gdal/. */
#ifndef HT_FORMATS_GIS_H
#define HT_FORMATS_GIS_H

#include "formats/format.h"
#include "modules/gdal/table.h"

/* Loads the module. `purpose` opens the refusal if that fails, as in "reprojection needs GDAL". */
const ht_gdal_table *ht_gdal_module(const char *purpose, GError **error);

/* Opens a file through GDAL, which sees no side files but `sides`, an array of ht_side. */
ht_reader *ht_gdal_open_with_sides(const char *path, const ht_source_options *options,
                                   const GArray *sides, GError **error);

/* Whether such a reader serves floats with NaN because the bands differ in their nodata values. */
bool ht_gdal_has_several_nodata(const ht_reader *reader);

/* Makes the mask of such a reader as large as a level of the file's pyramid. */
void ht_gdal_shrink_mask(ht_reader *reader, int64_t width, int64_t height);

#endif
