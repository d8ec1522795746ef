/* Whole-slide scans. Beside the tissue they hold its pyramid, and pictures of the glass slide and
 * of its label, which often names a patient. Each maker tells these apart in its own way. */
#ifndef HT_FORMATS_TIFF_SERIES_SLIDES_H
#define HT_FORMATS_TIFF_SERIES_SLIDES_H

#include "formats/tiff/series/series.h"

/* If the file is a slide, gives those pictures their roles, flags the levels as reduced, and
 * returns what the file says of the tissue; else NULL. `first` is its first directory. It comes
 * before ht_tiff_classify. */
ht_tiff_stack *ht_tiff_mark_slide(ht_tiff_contents *contents, const ht_tiff_directory *first);

/* After that, adds the stacks that the slide's channels and focal planes make up. */
void ht_tiff_group_slide(ht_tiff_contents *contents, ht_tiff_stack *slide, const GPtrArray *full);

/* The same marking for the images of an OME file, by their names. It removes their stacks. */
void ht_tiff_mark_ome_pictures(GArray *stacks, const GPtrArray *chain);

#endif
