/* Finding out which images a file holds. */
#ifndef HT_FORMATS_TIFF_SERIES_CONTENTS_H
#define HT_FORMATS_TIFF_SERIES_CONTENTS_H

#include "formats/tiff/series/series.h"

/* `contents` starts zeroed but for `alone`, and is cleared even if reading fails. */
bool ht_tiff_contents_read(ht_tiff_contents *contents, const char *path,
                           const ht_source_options *options, GError **error);
void ht_tiff_contents_clear(ht_tiff_contents *contents);

#endif
