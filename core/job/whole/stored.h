/* The inputs of a host pass must be stored, since it reads them by blocks with no device at hand.
 */
#ifndef HT_JOB_WHOLE_STORED_H
#define HT_JOB_WHOLE_STORED_H

#include "host/runner.h"
#include "job/image_run.h"

/* Finds the source of each input of the pass. A file serves as it is if its blocks are cheap to
 * read in any order. Anything else is first swept into a spill, which later sweeps read too. Unless
 * the run executes, the sources are NULL. *cache_bytes gets the size of cache that suits them. */
bool ht_store_inputs(ht_image_run *run, ht_graph *graph, const ht_host_pass *pass,
                     ht_host_input *inputs, int64_t *cache_bytes, GError **error);

#endif
