/* What their own files say of a target's guests: the bands that `stack` and the like brought. */
#ifndef HT_TIFF_WRITE_GUEST_H
#define HT_TIFF_WRITE_GUEST_H

#include "tiff/write_format.h"
#include "tiff/write_xml.h"

typedef struct ht_write_guests ht_write_guests;

ht_write_guests *ht_write_guests_new(const ht_tiff_target *target);
void ht_write_guests_free(ht_write_guests *guests);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ht_write_guests, ht_write_guests_free)

/* Each takes a band of the target, and gives NULL if it is no guest or its file is silent. What
 * they give belongs to `guests`. */
const GPtrArray *ht_write_guest_items(ht_write_guests *guests, int band); /* of GDAL's metadata */
const xmlNode *ht_write_guest_channel(ht_write_guests *guests, int band); /* of OME's */
/* From either convention, as plain text, for the caller to free. */
char *ht_write_guest_name(ht_write_guests *guests, int band);

#endif
