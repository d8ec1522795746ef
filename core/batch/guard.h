/* Checks the files of a batch against each other before any is written. Each array is of
 * ht_found. */
#ifndef HT_BATCH_GUARD_H
#define HT_BATCH_GUARD_H

#include "batch/find.h"

/* Removes the files that the pipeline reads as second inputs, such as a flat field that lies in the
 * same folder. */
void ht_batch_drop_companions(GPtrArray *found, const ht_recipe *recipe, const ht_log *log);

/* Refuses outputs that would collide with each other, or replace a file that is read. That includes
 * `list`, the file that named the inputs, which may be NULL. */
bool ht_batch_guard(const GPtrArray *found, const ht_recipe *recipe, const char *list,
                    GError **error);

#endif
