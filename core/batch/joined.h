/* Chooses the files that [source] joins into one image, and their order. */
#ifndef HT_BATCH_JOINED_H
#define HT_BATCH_JOINED_H

#include "batch/find.h"

/* Puts an array of ht_found in the order for a join, and removes what earlier runs have made of the
 * folder `root` and left in it. `output` is NULL or this run's main output, which is removed
 * without a warning. Fails if a folder could not be searched, since the image would lack its files.
 */
bool ht_joined_choose(GPtrArray *found, const char *root, const ht_recipe *recipe,
                      const char *output, const ht_log *log, GError **error);

/* The inputs of an array of ht_found, in an array for the caller to free. */
GPtrArray *ht_joined_paths(const GPtrArray *found);

/* Warns if some of the paths to be joined look like earlier outputs, and others do not. */
void ht_joined_warn_of_outputs(const GPtrArray *paths, const ht_log *log);

/* Sets the main input of a job that is no batch's, such as a plan's. If its recipe has `join`, that
 * is all the files that a batch would find, and otherwise `inputs` must have just one name. Returns
 * the array that the job then points into, for the caller to free after the job. */
GPtrArray *ht_joined_give(ht_job *job, const char *const *inputs, const char *const *include,
                          GError **error);

#endif
