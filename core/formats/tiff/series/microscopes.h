/* The stacks of microscopes' own programs, which tell their axes in private tags and headers. */
#ifndef HT_FORMATS_TIFF_SERIES_MICROSCOPES_H
#define HT_FORMATS_TIFF_SERIES_MICROSCOPES_H

#include "formats/tiff/series/series.h"

/* Adds the stacks that the full pages make up, if one of these programs wrote the file. `first` is
 * its first directory. If the pages do not fit what the program says, the file is left
 * `disputed`. */
bool ht_tiff_group_microscope(ht_tiff_contents *contents, const ht_tiff_directory *first,
                              const GPtrArray *full, GError **error);

/* These two are in source files of their own. Each returns whether the file is of its kind. */
bool ht_tiff_group_scanimage(ht_tiff_contents *contents, const GPtrArray *full);
bool ht_tiff_group_micromanager(ht_tiff_contents *contents, const GPtrArray *full);

bool ht_tiff_is_micromanager(const ht_tiff_file *file);

#endif
