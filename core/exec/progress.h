/* How far a job has come, which its caller is told. It is safe on several threads at once. */
#ifndef HT_EXEC_PROGRESS_H
#define HT_EXEC_PROGRESS_H

#include "base/lock.h"
#include "exec/ranks.h"
#include "io/remote.h"

typedef struct ht_progress {
    const ht_run_options *options;
    const ht_comm *comm;
    double pixels; /* of the whole job's input */
    GMutex lock;
    double share; /* that is done, from 0 to 1 */
} ht_progress;

/* Adds to the share that is done. Fails if the caller wants to cancel, or another rank has failed.
 */
static inline bool ht_progress_add(ht_progress *progress, double share, GError **error)
{
    const ht_run_options *options = progress->options;
    HT_HOLD(&progress->lock);
    progress->share = MIN(progress->share + share, 1);
    int64_t pixels = (int64_t)(progress->share * progress->pixels + 0.5);
    bool wanted = !options->progress || options->progress(options->user, progress->share, pixels);
    return (wanted && !ht_ranks_have_failed(progress->comm)) ||
           ht_fail(error, HT_CANCELLED, "cancelled");
}

static inline bool ht_progress_goes_on(void *progress, GError **error)
{
    return ht_progress_add(progress, 0, error);
}

/* Lets the job be cancelled while the calling thread waits for a server. Returns the thread's
 * waiter so far, for the caller to put back. */
static inline ht_remote_waiter ht_progress_watch(ht_progress *progress)
{
    return ht_remote_set_waiter((ht_remote_waiter){ht_progress_goes_on, progress});
}

#endif
