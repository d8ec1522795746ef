/* Pictures that lie inside metadata: thumbnails, previews, depth maps and slide labels. They show
 * the source as it was, so after a crop or a blur they would give away what was taken out. */
#ifndef HT_FORMATS_TIFF_CARRY_PICTURES_H
#define HT_FORMATS_TIFF_CARRY_PICTURES_H

#include "formats/tiff/container/ifd.h"

/* Puts the tag into the directory less its pictures, or leaves it out if that cannot be done. It
 * knows XMP, IPTC, Photoshop's resources and the entries of EXIF. */
void ht_tiff_copy_without_pictures(ht_tiff_ifd *directory, const ht_tiff_tag *tag);

/* Does the same for XMP or a description. Returns a copy, or NULL if nothing of it can stay. */
char *ht_tiff_text_without_pictures(const char *text);

#endif
