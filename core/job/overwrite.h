/* The rule that an input is never overwritten, which both a job and a batch enforce. */
#ifndef HT_JOB_OVERWRITE_H
#define HT_JOB_OVERWRITE_H

#include "pipeline/globs.h"

/* The files and stores that a run reads. One thread at a time may use it. */
typedef struct ht_reads ht_reads;

ht_reads *ht_reads_new(void);
void ht_reads_free(ht_reads *reads);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ht_reads, ht_reads_free)

/* The paths need not exist. Add them all before the first check. `paths` may be NULL. */
void ht_reads_add(ht_reads *reads, const char *path);
void ht_reads_add_all(ht_reads *reads, const GPtrArray *paths);
/* Adds the files of all the second inputs that have been found. */
void ht_reads_add_globs(ht_reads *reads, const ht_globs *globs);

/* Fails if writing `output` would do away with something that is read, under whatever name, or
 * would write into a store that is read. Replacing a file also deletes its side files, and
 * replacing a store deletes all that lies in it. The time does not depend on how much is read. */
bool ht_reads_check_spared(ht_reads *reads, const char *output, GError **error);

/* That refusal, for a caller that has found such a path itself. */
bool ht_files_refuse_input(const char *path, GError **error);

/* Refuses an output that is a URL, which would otherwise be taken for a folder called "s3:". */
bool ht_output_check_local(const char *output, GError **error);

#endif
