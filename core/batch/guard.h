/* What the files of a batch have to do with each other. Each array is of ht_found. */
#ifndef HT_BATCH_GUARD_H
#define HT_BATCH_GUARD_H

#include "batch/find.h"

/* The files that a job reads, the main input first, in an array for the caller to free. */
GPtrArray *ht_batch_reads(const ht_recipe *recipe, const char *input);

/* Takes out the files that are there to be read with others, such as a flat field. */
void ht_batch_drop_companions(GPtrArray *found, const ht_recipe *recipe, const ht_log *log);

/* Refuses outputs that would collide, or land on a file that is read. */
bool ht_batch_guard(const GPtrArray *found, const ht_recipe *recipe, GError **error);

#endif
