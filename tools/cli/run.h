/* The steps of `halotile run` before and after its batch, which halotile-mpi also uses. */
#ifndef HT_CLI_RUN_H
#define HT_CLI_RUN_H

#include "ledger.h"
#include "session.h"

/* The arguments of ht_run_batch. Its callbacks feed the console and the ledger, and obey signals.
 */
typedef struct run_request {
    session *session;
    GPtrArray *inputs; /* ends with NULL */
    char *output;
    ht_batch_options batch;
    ht_run_options options;
    ledger ledger;
    GError *report_error;
} run_request;

/* Reads --files-from and checks the other options of a batch. Returns 0, or the exit status after
 * saying why. Clear the request either way, and do not move it. */
int run_prepare(run_request *request, session *of);
void run_request_clear(run_request *request);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(run_request, run_request_clear)

/* Writes the report, says the session's error if it has one, and sums up. Ends the process by a
 * signal that was caught, or returns the exit status. */
int run_conclude(run_request *request);

#endif
