/* Whole-slide scans. Beside the tissue they hold its pyramid, and pictures of the glass slide and
 * of its label, which often names a patient. Each maker tells these apart in its own way. */
#ifndef HT_FORMATS_TIFF_SERIES_SLIDES_H
#define HT_FORMATS_TIFF_SERIES_SLIDES_H

#include "formats/tiff/series/series.h"

/* If the file is a slide, this gives those pictures their roles, flags the levels as reduced, and
 * returns what the file says of the tissue. Otherwise it returns NULL. `first` is the file's first
 * directory. Call it before ht_tiff_classify. */
ht_tiff_stack *ht_tiff_mark_slide(ht_tiff_contents *contents, const ht_tiff_directory *first);

/* Adds the stacks that the slide's channels and focal planes make up. Call it after classifying. */
void ht_tiff_group_slide(ht_tiff_contents *contents, ht_tiff_stack *slide, const GPtrArray *full);

/* Marks such pictures among the images of an OME file, and removes their stacks. An image is one if
 * it has a name such as "label" or "macro", 8 bits, and another size than the tissue. */
void ht_tiff_mark_ome_pictures(GArray *stacks, const GPtrArray *chain);

#endif
