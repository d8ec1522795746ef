/* Fits one sweep into a job's limits: by its tiles, by more memory, or by a spill. */
#ifndef HT_PLAN_FIT_H
#define HT_PLAN_FIT_H

#include "plan/plan.h"

/* Fills in the budget and the tiling of a sweep that has its schedules, and sets *cut to NULL; or
 * sets *cut to a node that should be spilled first; or refuses, as ht_plan_new describes. */
bool ht_fit_sweep(ht_planned_sweep *planned, const ht_limits *limits, const ht_node **cut,
                  int64_t *least_memory, GError **error);

#endif
