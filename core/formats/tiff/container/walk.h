/* Finding all the directories of a file. */
#ifndef HT_FORMATS_TIFF_CONTAINER_WALK_H
#define HT_FORMATS_TIFF_CONTAINER_WALK_H

#include "formats/tiff/container/page.h"

/* Returns every directory as an ht_tiff_page, each followed by its sub-directories, which are
 * `nested`. Nothing is checked yet, so that a thumbnail that cannot be read does no harm. */
GArray *ht_tiff_pages_read(ht_tiff_file *file, GError **error);

#endif
