/* Gathers the statistics that a filter asks for, by sweeps over the whole image. */
#ifndef HT_JOB_GATHER_H
#define HT_JOB_GATHER_H

#include "job/image_run.h"

/* The result belongs to the run. Unless the run executes, all its counts are 0. If it has a table,
 * that is a new leaf of the graph, which can then serve no other run. */
const ht_statistics *ht_gather(ht_image_run *run, ht_graph *graph, const ht_reduce *reduce,
                               GError **error);

#endif
