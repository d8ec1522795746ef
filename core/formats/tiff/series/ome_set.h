/* The images of an OME-TIFF that lies in several files. */
#ifndef HT_FORMATS_TIFF_SERIES_OME_SET_H
#define HT_FORMATS_TIFF_SERIES_OME_SET_H

#include "formats/tiff/series/series.h"

/* If the file at `path` is one of a set, this gives the contents their `set`, and the description,
 * pages and series that go with it. Otherwise it leaves them as they are. The contents have the
 * file open and its description loaded, unless it is a companion. */
bool ht_tiff_group_ome_set(ht_tiff_contents *contents, const char *path, GError **error);

#endif
