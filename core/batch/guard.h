/* What the files of a batch have to do with each other. Each array is of ht_found. */
#ifndef HT_BATCH_GUARD_H
#define HT_BATCH_GUARD_H

#include "batch/find.h"

/* Takes out the files that are there to be read with others, such as a flat field. */
void ht_batch_drop_companions(GPtrArray *found, const ht_recipe *recipe, const ht_log *log);

/* Refuses outputs that would collide, or land on a file that is read, such as `list`, which may be
 * NULL. */
bool ht_batch_guard(const GPtrArray *found, const ht_recipe *recipe, const char *list,
                    GError **error);

#endif
