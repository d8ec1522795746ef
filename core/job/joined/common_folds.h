/* A fold, such as the mean of a series, reads every plane of its input. If that input is not the
 * main one, as when a plate is corrected by its own mean, all the jobs of a batch want the same
 * result. The first job to need it computes it into a spill, and the rest read that. */
#ifndef HT_JOB_JOINED_COMMON_FOLDS_H
#define HT_JOB_JOINED_COMMON_FOLDS_H

#include "job/image_run.h"

ht_common_folds *ht_common_folds_new(void);
void ht_common_folds_free(ht_common_folds *folds);

/* Adds to the run's `spilled` table and to its executor each such fold of the graph that they lack.
 * It waits if another job is computing one. Outside a batch it does nothing. */
bool ht_common_folds_adopt(ht_image_run *run, const ht_graph *graph, GError **error);

/* Lets go of one that a run has adopted. */
void ht_common_fold_release(void *fold);

#endif
