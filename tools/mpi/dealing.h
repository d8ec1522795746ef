/* A batch across ranks: many files are dealt out, and a few are each split. */
#ifndef HT_MPI_DEALING_H
#define HT_MPI_DEALING_H

#include "../cli/run.h"
#include "voice.h"

/* All ranks call it together; one that has failed already passes its failure in `error`. Rank 0's
 * ledger gets every outcome, and its `error` is that of the whole run. */
bool dealing_run(run_request *request, voice *talk, GError **error);

#endif
