/* Whether two images are in one coordinate reference system. */
#ifndef HT_FORMATS_CRS_H
#define HT_FORMATS_CRS_H

#include <halotile/plugin.h>

#include "base/error.h"

/* Fails with HT_REFUSED if both images state a system and those differ. The message names the two
 * systems, as in "EPSG:32632 and EPSG:32633", and nothing else: the caller says of what. */
bool ht_crs_check_same(const ht_image *a, const ht_image *b, GError **error);

#endif
