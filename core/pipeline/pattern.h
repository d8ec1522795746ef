/* Patterns name a second input after the main one, through {dir}, {stem} and {stem/OLD/NEW}. For
 * the input a/b_raw.tif, "{dir}/{stem/raw/dark}.tif" gives a/b_dark.tif. */
#ifndef HT_PIPELINE_PATTERN_H
#define HT_PIPELINE_PATTERN_H

#include "base/error.h"
#include "io/path.h"

/* Returns the path, for the caller to free, or NULL if the pattern is wrong. Whether it is wrong
 * does not depend on `main_input`. */
char *ht_pattern_expand(const char *pattern, const char *main_input, GError **error);

/* Whether this pattern or path starts from the pipeline's folder. */
bool ht_pattern_is_relative(const char *pattern);

/* The part after the last folder of a pattern or path. The slashes of {stem/OLD/NEW} do not
 * count. */
const char *ht_pattern_file_name(const char *pattern);

/* Joins a relative `path` to `folder`, and expands a leading ~/. The caller frees the result. */
char *ht_path_resolve(const char *folder, const char *path);

#endif
