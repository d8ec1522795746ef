/* What their own files say of a target's guests: the bands that `stack` and the like brought. */
#ifndef HT_FORMATS_TIFF_WRITE_FOREIGN_H
#define HT_FORMATS_TIFF_WRITE_FOREIGN_H

#include "formats/tiff/write_format.h"
#include "formats/tiff/write_xml.h"

typedef struct ht_write_foreign ht_write_foreign;

ht_write_foreign *ht_write_foreign_new(const ht_target *target);
void ht_write_foreign_free(ht_write_foreign *guests);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ht_write_foreign, ht_write_foreign_free)

/* Each takes a band of the target, and gives NULL if it is no guest or its file is silent. What
 * they give belongs to `guests`. */
const GPtrArray *ht_write_foreign_items(ht_write_foreign *guests,
                                        int band); /* of GDAL's metadata */
const xmlNode *ht_write_foreign_channel(ht_write_foreign *guests, int band); /* of OME's */
/* From either convention, as plain text, for the caller to free. */
char *ht_write_foreign_name(ht_write_foreign *guests, int band);

#endif
