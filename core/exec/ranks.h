/* Splitting one image among MPI ranks. This header is all that a job and the executor see of MPI.
 *
 * Every rank runs all of a job's code, with the same plan, and takes one slab of each sweep. A NULL
 * `comm` is one process alone. Each call that takes an `error` is collective: all ranks make it, in
 * the same order, and it fails on all of them if any rank has failed since the last such call. */
#ifndef HT_EXEC_RANKS_H
#define HT_EXEC_RANKS_H

#include "io/shared.h"
#include "plan/plan.h"
#include "statistics/reducer.h"

/* As ht_plan_new. Ranks may differ in devices and memory, and so in their tiles, but all get the
 * same sweeps: each makes every spill that any of them needs. */
ht_plan *ht_ranks_plan(ht_comm *comm, const ht_plan_request *request, int64_t *least_memory,
                       GError **error);

/* This rank's part of the sweep's region, which may be empty. It does not depend on the rank's
 * device or tiles, and neighbouring ranks get neighbouring slabs. */
ht_region ht_ranks_slab(const ht_comm *comm, const ht_sweep *sweep);

/* For work that ranks take in turn: whether the item with this number falls to this rank. */
bool ht_ranks_take(const ht_comm *comm, int64_t number);

/* Whether this rank does what is done only once, such as giving a finished file its name. */
bool ht_ranks_is_root(const ht_comm *comm);

/* Whether another rank has failed, so that this one should stop. It is safe on any thread. */
bool ht_ranks_have_failed(const ht_comm *comm);

/* Waits until all ranks have come to the point that `subject` names. *error may already hold this
 * rank's failure, and then all ranks get that. */
bool ht_ranks_wait(ht_comm *comm, const char *subject, GError **error);

/* These replace each number by its sum, or by its largest value, over all ranks. */
bool ht_ranks_sum(ht_comm *comm, int64_t *numbers, int64_t count, GError **error);
bool ht_ranks_largest(ht_comm *comm, int *numbers, int64_t count, GError **error);

/* After a sweep into `reducer`: adds in what the other ranks found. */
bool ht_ranks_merge_statistics(ht_comm *comm, ht_reducer *reducer, GError **error);

#endif
