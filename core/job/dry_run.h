/* Plans a job's images without running them: to explain them, or to learn whether they fit. The
 * job's writers must have been created. */
#ifndef HT_JOB_DRY_RUN_H
#define HT_JOB_DRY_RUN_H

#include "job/image_run.h"

/* Fails unless every image fits the user's ceiling on memory, if there is one. The refusal names
 * the least that would do. */
bool ht_dry_run_check_memory(ht_open_job *job, GError **error);

/* Whether one image can reach the goals of `maker` within these limits. */
bool ht_dry_run_fits(ht_open_job *job, int64_t index, ht_goal_maker *maker,
                     const ht_limits *limits);

#endif
