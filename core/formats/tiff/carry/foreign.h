/* What their own files say of a target's guests: the bands that `stack` and the like brought. */
#ifndef HT_FORMATS_TIFF_CARRY_FOREIGN_H
#define HT_FORMATS_TIFF_CARRY_FOREIGN_H

#include "formats/tiff/meta/xml.h"
#include "formats/tiff/write/storage.h"

typedef struct ht_tiff_foreign ht_tiff_foreign;

ht_tiff_foreign *ht_tiff_foreign_new(const ht_target *target);
void ht_tiff_foreign_free(ht_tiff_foreign *foreign);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ht_tiff_foreign, ht_tiff_foreign_free)

/* Each takes a band of the target, and gives NULL if it is no guest or its file is silent. What
 * they give belongs to `guests`. */
const GPtrArray *ht_tiff_foreign_items(ht_tiff_foreign *foreign, int band); /* of GDAL's metadata */
const xmlNode *ht_tiff_foreign_channel(ht_tiff_foreign *foreign, int band); /* of OME's */
/* From either convention, as plain text, for the caller to free. */
char *ht_tiff_foreign_name(ht_tiff_foreign *foreign, int band);

#endif
