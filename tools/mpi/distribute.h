/* Runs a batch across the ranks. Each file goes to whichever rank is free next, unless there are at
 * least twice as many ranks as files. Then all the ranks split the tiles of each file in turn. */
#ifndef HT_MPI_DISTRIBUTE_H
#define HT_MPI_DISTRIBUTE_H

#include "../cli/run.h"
#include "relay.h"

/* All ranks call it together; one that has failed already passes its failure in `error`. Rank 0's
 * ledger gets every outcome, and its `error` is that of the whole run. */
bool distribute_batch(run_request *request, relay *messages, GError **error);

#endif
