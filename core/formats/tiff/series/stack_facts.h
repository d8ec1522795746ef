/* The part of an image's metadata that comes from its series, and not from one directory. */
#ifndef HT_FORMATS_TIFF_SERIES_STACK_FACTS_H
#define HT_FORMATS_TIFF_SERIES_STACK_FACTS_H

#include "formats/tiff/series/series.h"

/* Completes metadata that has what its first directory says: it adds the kind, axes, spacing and
 * LUTs, and the notes of each page. What it gains belongs to the contents. */
void ht_tiff_add_stack_facts(ht_tiff_contents *contents, const ht_tiff_series *series,
                             ht_tiff_metadata *metadata);

/* Whether a palette only colours the series' intensities, as a microscope's LUT does. */
bool ht_tiff_shows_intensities(const ht_tiff_series *series);

#endif
