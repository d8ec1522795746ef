/* Coordinate reference systems, as images state them in GeoTIFF's keys. GDAL is asked only where
 * the keys alone do not settle a question, and its answers are remembered. All of this is safe on
 * several threads. */
#ifndef HT_FORMATS_CRS_H
#define HT_FORMATS_CRS_H

#include <halotile/plugin.h>

#include "base/error.h"
#include "modules/gdal/table.h"

/* Fails with HT_REFUSED if both images state a system and those differ, whatever they say of
 * heights. The message names the two systems, as in "EPSG:32632 and EPSG:32633", and nothing else:
 * the caller says of what. */
bool ht_crs_check_same(const ht_image *a, const ht_image *b, GError **error);

/* The system as WKT, for the caller to free, or NULL if the keys state none. */
char *ht_crs_wkt(const ht_gdal_table *gdal, const ht_system *system);

/* The length of the unit of a map, or 0 if that is unknown or is an angle. */
double ht_crs_unit_metres(const ht_image *image);
double ht_wkt_unit_metres(const char *wkt);

#endif
