/* Each request has a thread to itself, and each thread keeps its own connections. So a request goes
 * to the thread that worked last, whose connection is the likeliest to be open. Threads start when
 * they are first needed and never end, so none runs GDAL's clean-up while the process exits. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#include "base/lock.h"
#include "io/remote/store.h"

/* Read-ahead leaves the other threads to requests that a reader is waiting for. */
enum { THREADS_FOR_READ_AHEAD = 16, MOST_THREADS = 32 };

typedef struct requester {
    ht_stored_range *range; /* NULL while it is idle */
    GCond woken;
} requester;

static GSList *idle;
static int busy;
static GCond ended; /* is signalled after each request */

static void fetch(ht_stored_range *range)
{
    const ht_stored_file *file = range->file;
    bool is_check = range->offset == HT_CHECK_OFFSET;
    const ht_remote_request request = {.name = file->name,
                                       .offset = is_check ? 0 : range->offset,
                                       .bytes = range->bytes,
                                       .describe = is_check || file->size < 0,
                                       .abandoned = &file->abandoned};
    ht_remote_answer answer;
    g_mutex_unlock(&ht_store_lock);
    bool succeeded = file->module->fetch(&request, &answer);
    g_mutex_lock(&ht_store_lock);
    ht_range_end(range, succeeded, &answer);
}

static void *serve(void *user)
{
    requester *self = user;
    /* The program's signals are not for this thread, and a closed socket must not raise one. */
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    g_mutex_lock(&ht_store_lock);
    for (;;) {
        while (!self->range)
            g_cond_wait(&self->woken, &ht_store_lock);
        fetch(g_steal_pointer(&self->range));
        busy--;
        idle = g_slist_prepend(idle, self);
        ht_requests_start();
        g_cond_signal(&ended);
    }
    return NULL;
}

static bool add_thread(void)
{
    requester *self = g_new0(requester, 1);
    g_cond_init(&self->woken);
    pthread_t thread;
    if (pthread_create(&thread, NULL, serve, self) != 0) {
        g_cond_clear(&self->woken);
        g_free(self);
        return false;
    }
    pthread_detach(thread);
    idle = g_slist_prepend(idle, self);
    return true;
}

void ht_requests_start(void)
{
    for (ht_stored_range *range;
         busy < MOST_THREADS && (range = ht_range_take(busy >= THREADS_FOR_READ_AHEAD));) {
        if (!idle && !add_thread()) {
            ht_range_end(range, false,
                         &(ht_remote_answer){.cause = "cannot start a thread to fetch it"});
            continue;
        }
        requester *next = idle->data;
        idle = g_slist_delete_link(idle, idle);
        busy++;
        next->range = range;
        g_cond_signal(&next->woken);
    }
}

static void await_requests(void)
{
    HT_HOLD(&ht_store_lock);
    while (busy)
        g_cond_wait(&ended, &ht_store_lock);
}

/* Handlers run in reverse order, so one that is added this late runs before GDAL's own. */
void ht_requests_finish_before_exit(void)
{
    static bool is_arranged;
    is_arranged = is_arranged || atexit(await_requests) == 0;
}
