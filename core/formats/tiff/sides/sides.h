/* TIFFs with side files. The pixels still come from the TIFF reader. GDAL says what the file and
 * its side files mean together, so the precedence between them is GDAL's own. */
#ifndef HT_FORMATS_TIFF_SIDES_SIDES_H
#define HT_FORMATS_TIFF_SIDES_SIDES_H

#include "formats/format.h"
#include "io/sides.h"

/* ---- choose.c ---- */

/* As ht_sides_find, less the files that say nothing that halotile would use, such as an .aux.xml
 * with only statistics. It never loads GDAL. A URL has none. */
GArray *ht_tiff_sides_that_matter(const char *path, bool only_older);

/* Whether the side file only places the image, which GDAL ignores if the TIFF has a place. */
static inline bool ht_side_only_places(const ht_side *side)
{
    return side->kind == HT_SIDE_WORLD || side->kind == HT_SIDE_TAB;
}

/* ---- reader.c ---- */

/* Opens a TIFF as ht_format.open does, with whatever its side files add. */
ht_reader *ht_tiff_open_with_sides(const ht_location *location, const ht_source_options *options,
                                   const ht_reader *main, GError **error);

/* ---- amend.c ---- */

/* Changes the keys with which a TIFF was opened, where its side files call for other samples or
 * another nodata value. `seen` is how GDAL sees it. Returns whether it has changed any. */
bool ht_tiff_amend_options(ht_source_options *options, const ht_input *own, const ht_input *seen);

/* Gives an image all else that GDAL sees but a mask. `seen` must outlive it, and so must `memory`,
 * an array that frees its elements with g_free. */
void ht_tiff_amend(ht_input *own, const ht_input *seen, GPtrArray *memory);

#endif
