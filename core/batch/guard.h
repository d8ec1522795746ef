/* Checks the files of a batch against each other before any is written. Each array is of
 * ht_found. */
#ifndef HT_BATCH_GUARD_H
#define HT_BATCH_GUARD_H

#include "batch/find.h"

/* Removes the files that the pipeline reads as second inputs, such as a flat field that lies in the
 * same folder. Those of a second input with `join` stay. Fails if none is left. */
bool ht_batch_drop_second_inputs(GPtrArray *found, const ht_recipe *recipe, ht_globs *globs,
                                 const ht_log *log, GError **error);

/* Expands the batch's globs for all entries, without the outputs of its own earlier runs. */
void ht_batch_expand_globs(const ht_batch *batch, const GPtrArray *found);

/* Refuses outputs that would collide with each other, or replace a file that is read. That includes
 * the file that named the inputs. */
bool ht_batch_guard(const ht_batch *batch, const GPtrArray *found, GError **error);

#endif
