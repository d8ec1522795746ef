/* Runs a batch whose inputs are joined into one image, and whose outputs have `split`. That is one
 * job, with an outcome for each input. */
#ifndef HT_BATCH_SPLIT_H
#define HT_BATCH_SPLIT_H

#include "batch/task.h"

/* It takes all the entries that the scheduler offers before it starts, and runs the job itself. If
 * the job fails, that stops the batch, and the entries that it has not finished stay pending. */
void ht_batch_run_split(ht_batch_state *state);

#endif
