/* Running one function on several threads, and keeping the first error that any of them meets. */
#ifndef HT_EXEC_THREADS_H
#define HT_EXEC_THREADS_H

#include <stdatomic.h>

#include "base/error.h"

/* Calls `work` on up to `count` threads at once, and waits for them. The calling thread is one of
 * them, so the work goes on even if no other can be started. */
void ht_run_threads(int count, void *(*work)(void *user), void *user);

/* Takes over `error`, which may be NULL, and stores it in *first unless that has one already. */
void ht_keep_first_error(_Atomic(GError *) *first, GError *error);

#endif
