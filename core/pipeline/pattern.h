/* File names that follow the main input's, through {dir}, {stem} and {stem/OLD/NEW}. */
#ifndef HT_PIPELINE_PATTERN_H
#define HT_PIPELINE_PATTERN_H

#include "base/error.h"
#include "io/path.h"

/* NULL if the pattern is wrong, which does not depend on `main_input`. */
char *ht_pattern_expand(const char *pattern, const char *main_input, GError **error);

/* Whether the pipeline's folder has a bearing on this pattern or path. */
bool ht_pattern_is_relative(const char *pattern);

/* What follows the folders of a pattern or path. The slashes of {stem/OLD/NEW} part none. */
const char *ht_pattern_file_name(const char *pattern);

/* `path` as seen from `folder`, with a leading ~/ as the home folder. */
char *ht_path_resolve(const char *folder, const char *path);

#endif
