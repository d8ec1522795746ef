/* When a plan closes its spills. */
#ifndef HT_PLAN_LIFETIMES_H
#define HT_PLAN_LIFETIMES_H

#include "plan/plan.h"

/* A spill from the middle of a step is closed once it has been read, so that the disk that a filter
 * needs does not grow with its iterations. A goal may be run again, so what it reads stays. This
 * sets each `last_reader`, and the plan's `spill_bytes`. */
void ht_plan_end_spills(ht_plan *plan, const ht_graph *graph);

#endif
