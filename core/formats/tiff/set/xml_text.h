/* Getting at the OME-XML of a file, which is a TIFF's first description or all of a companion. */
#ifndef HT_FORMATS_TIFF_SET_XML_TEXT_H
#define HT_FORMATS_TIFF_SET_XML_TEXT_H

#include "base/error.h"

/* Whether the name ends in .ome or .ome.xml, and the file, if there is one, is not a TIFF. */
bool ht_ome_is_companion(const char *path);

/* Returns the text, which is "" if a TIFF has none. An error leaves it to the caller to name the
 * file. */
char *ht_ome_read_text(const char *path, GError **error);

/* What the first few kilobytes of a file's XML say. Every file of a set may hold megabytes of it.
 */
typedef struct ht_ome_head {
    char uuid[128]; /* "" if it has none, is no OME-XML or cannot be read */
    bool is_ome;
    bool binary_only; /* it only points to the file that holds the set's XML */
} ht_ome_head;

ht_ome_head ht_ome_read_head(const char *path);

#endif
