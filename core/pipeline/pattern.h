/* Patterns name a second input after the main one, through {dir}, {stem} and {stem/OLD/NEW}. For
 * the input a/b_raw.tif, "{dir}/{stem/raw/dark}.tif" gives a/b_dark.tif. */
#ifndef HT_PIPELINE_PATTERN_H
#define HT_PIPELINE_PATTERN_H

#include "base/error.h"
#include "io/path.h"

/* Returns the path, for the caller to free, or NULL if the pattern is wrong. Whether it is wrong
 * does not depend on `main_input`. */
char *ht_pattern_expand(const char *pattern, const char *main_input, GError **error);

/* The same as a glob for ht_wildcard_expand, which starts from `folder` if it is relative. Only the
 * pattern's own text can hold wildcards. It is NULL if that has none, or if it names no local file.
 * The pattern must be right. */
char *ht_pattern_glob(const char *pattern, const char *folder, const char *main_input);

/* Whether this pattern or path starts from the pipeline's folder. */
bool ht_pattern_is_relative(const char *pattern);

/* The pattern or path as an output may store it: an absolute path or a URL is cut down to its
 * file's name. The caller frees it. */
char *ht_pattern_public(const char *pattern);

/* Joins a relative path to `folder`, and expands a leading ~/. In a name such as
 * NETCDF:"a.nc":rain, the path is the part in quotes. The caller frees the result. */
char *ht_path_resolve(const char *folder, const char *name);

#endif
