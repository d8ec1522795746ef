/* With `split = inputs`, each output of a job is written as one file for each file of the joined
 * main input. There is one graph, one set of statistics and one plan for all of them. */
#ifndef HT_JOB_JOINED_SPLIT_H
#define HT_JOB_JOINED_SPLIT_H

#include "exec/executor.h"
#include "job/outputs.h"

/* `outputs` must be described already, and outlive the result. */
ht_split *ht_split_new(ht_outputs *outputs, GError **error);
void ht_split_free(ht_split *split);

/* How many files each output becomes. */
int64_t ht_split_count(const ht_split *split);

/* Lays out the largest of an output's files. That writer is never begun: it stands for them all
 * when the job is planned. The caller frees it before calling again for this output. */
ht_writer *ht_split_lay_out(ht_split *split, int output, GError **error);

/* Runs a plan that ht_outputs_goals has set the goals of. Each file is committed as soon as it is
 * whole, so those that were made before a failure stay. */
bool ht_split_run(ht_split *split, const ht_output *made, ht_executor *executor,
                  const ht_compiled_plan *plan, double share, GError **error);

#endif
