/* Parsing the ImageDescription tag, in which ImageJ, OME, Aperio and tifffile each say in their own
 * way what a file's pages are. */
#ifndef HT_FORMATS_TIFF_META_DESCRIPTIONS_H
#define HT_FORMATS_TIFF_META_DESCRIPTIONS_H

#include <jansson.h>

#include "formats/tiff/meta/stack.h"

/* Whose a description is, which may be NULL. */
bool ht_tiff_is_imagej(const char *description);
bool ht_tiff_is_ome(const char *description);

/* NULL, or a copy of the value in the first line "key=value" after the description's first. */
char *ht_tiff_imagej_value(const char *description, const char *key);

/* False unless the description is ImageJ's. The stack has at most 2^31 planes. Steps along x and y
 * are left out, since the resolution tags hold them. */
bool ht_tiff_parse_imagej(const char *description, ht_tiff_stack *stack);

/* The stacks that lie in this file, whose name is `file_name` and whose main chain has `pages`
 * directories, the first with `samples` samples. NULL unless the description is OME's and fits. */
GArray *ht_tiff_parse_ome(const char *description, const char *file_name, int64_t pages,
                          int samples);

/* False unless the description is Aperio's. Sets only the spacing. */
bool ht_tiff_parse_aperio(const char *description, ht_tiff_stack *stack);

/* An object whose "shape" is an array, or NULL if the description is NULL or another kind. */
json_t *ht_tiff_load_shaped(const char *description);

#endif
