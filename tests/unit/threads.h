/* Work for several threads. ThreadSanitizer cannot see how a GThreadPool waits for its own. */
#ifndef HT_TESTS_THREADS_H
#define HT_TESTS_THREADS_H

#include <glib.h>
#include <pthread.h>
#include <stdatomic.h>

typedef struct shared_work {
    GFunc function;
    GPtrArray *items;
    void *user;
    atomic_uint next;
} shared_work;

static void *take_items(void *pointer)
{
    shared_work *work = pointer;
    for (guint i; (i = work->next++) < work->items->len;)
        work->function(work->items->pdata[i], work->user);
    return NULL;
}

static void run_on_threads(int count, GFunc function, GPtrArray *items, void *user)
{
    shared_work work = {.function = function, .items = items, .user = user};
    g_autofree pthread_t *threads = g_new(pthread_t, count);
    for (int i = 0; i < count; i++)
        g_assert_cmpint(pthread_create(&threads[i], NULL, take_items, &work), ==, 0);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

#endif
