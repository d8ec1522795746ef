/* Serving a set whose members store their planes in different ways, such as tiles in one file and
 * strips in the next. No one shape of block would suit them all. */
#ifndef HT_FORMATS_TIFF_READ_LAYOUTS_H
#define HT_FORMATS_TIFF_READ_LAYOUTS_H

#include "formats/tiff/read/source.h"

/* `source` already serves the `count` pages of `state`, in the blocks of the first. This replaces
 * it if other pages need other blocks. The memory that it takes belongs to `owner`. */
bool ht_tiff_serve_layouts(ht_tiff_source *state, int64_t count, ht_tiff_file *owner,
                           ht_source *source, GError **error);

#endif
