/* Threads are started for each call, which costs far less than one tile does. */
#include "exec/threads.h"

#include <pthread.h>

void ht_run_threads(int count, void *(*work)(void *user), void *user)
{
    g_autofree pthread_t *threads = g_new(pthread_t, count);
    int started = 0;
    while (started < count - 1 && pthread_create(&threads[started], NULL, work, user) == 0)
        started++;
    work(user);
    while (started > 0)
        pthread_join(threads[--started], NULL);
}

void ht_keep_first_error(_Atomic(GError *) *first, GError *error)
{
    GError *none = NULL;
    if (error && !atomic_compare_exchange_strong(first, &none, error))
        g_error_free(error);
}
