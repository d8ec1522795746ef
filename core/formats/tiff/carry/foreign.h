/* What their own files say about a target's foreign bands, which are those that a step such as
 * `stack` brought from another input. Names, units and colours are among the target's labels, so
 * this is for the rest, such as wavelengths. */
#ifndef HT_FORMATS_TIFF_CARRY_FOREIGN_H
#define HT_FORMATS_TIFF_CARRY_FOREIGN_H

#include "formats/tiff/meta/xml.h"
#include "formats/tiff/write/storage.h"

typedef struct ht_tiff_foreign ht_tiff_foreign;

ht_tiff_foreign *ht_tiff_foreign_new(const ht_target *target);
void ht_tiff_foreign_free(ht_tiff_foreign *foreign);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ht_tiff_foreign, ht_tiff_foreign_free)

/* These take a band of the target. They return NULL if it is not foreign, or if its file says
 * nothing. What they return belongs to `foreign`. */
const GPtrArray *ht_tiff_foreign_items(ht_tiff_foreign *foreign,
                                       int band); /* from GDAL's metadata */
const xmlNode *ht_tiff_foreign_channel(ht_tiff_foreign *foreign, int band); /* from OME's */

#endif
