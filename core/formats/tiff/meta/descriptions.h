/* Parsing the ImageDescription tag, in which ImageJ, OME, Aperio and tifffile each say in their own
 * way what a file's pages are. */
#ifndef HT_FORMATS_TIFF_META_DESCRIPTIONS_H
#define HT_FORMATS_TIFF_META_DESCRIPTIONS_H

#include <jansson.h>

#include "formats/tiff/meta/stack.h"

/* These tell which program a description is from. It may be NULL. */
bool ht_tiff_is_imagej(const char *description);
bool ht_tiff_is_ome(const char *description);

/* Returns a copy of the value in the first line "key=value" after the heading, or NULL. */
char *ht_tiff_imagej_value(const char *description, const char *key);

/* The same for a unit, which it gives in UTF-8. Without the key, it copies `otherwise`. */
char *ht_tiff_imagej_unit(const char *description, const char *key, const char *otherwise);

/* Returns false unless the description is ImageJ's. The stack has at most 2^31 planes. Steps along
 * x and y are left out, since the resolution tags hold them. */
bool ht_tiff_parse_imagej(const char *description, ht_tiff_stack *stack);

/* Returns the stacks that lie in this file, or NULL unless the description is OME's and fits. The
 * file's main chain has `pages` directories, of which the first has `samples` samples. */
GArray *ht_tiff_parse_ome(const char *description, const char *file_name, int64_t pages,
                          int samples);

/* Returns false unless the description is Aperio's. It sets only the spacing. */
bool ht_tiff_parse_aperio(const char *description, ht_tiff_stack *stack);

/* Returns tifffile's JSON object, whose "shape" is an array, or NULL if the description is NULL or
 * of another kind. */
json_t *ht_tiff_load_shaped(const char *description);

#endif
