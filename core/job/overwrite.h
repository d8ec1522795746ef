/* The rule that an input is never overwritten, which both a job and a batch enforce. */
#ifndef HT_JOB_OVERWRITE_H
#define HT_JOB_OVERWRITE_H

#include "base/error.h"

/* What writing `output` would do away with, in an array for the caller to free: the file itself
 * and, if it exists, its side files. */
GPtrArray *ht_files_displaced(const char *output);

/* Fails if any of those is one of the files in `reads`, under whatever name. */
bool ht_files_check_spared(const char *output, const GPtrArray *reads, GError **error);

/* That refusal, for a caller that has found such a path itself. */
bool ht_files_refuse_input(const char *path, GError **error);

#endif
