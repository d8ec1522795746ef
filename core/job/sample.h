/* Statistics from patches of a large image, for a job that allows it: see ht_job.sampled. They
 * differ a little from those of the whole image, and take a moment where that takes minutes. */
#ifndef HT_JOB_SAMPLE_H
#define HT_JOB_SAMPLE_H

#include "job/image_run.h"

/* For a run that has built a graph with statistics, and described the outputs by it. */
ht_focus ht_sample_focus(const ht_image_run *run);

/* Whether the run may sample for this request, and would be quicker for it. */
bool ht_sample_pays(const ht_image_run *run, const ht_graph *graph, int step,
                    const ht_reduce *reduce);

/* As ht_gather, for a request that is worth sampling. */
const ht_statistics *ht_sample(ht_image_run *run, const ht_graph *graph, int step,
                               const ht_reduce *reduce, GError **error);

#endif
