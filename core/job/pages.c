/* The first page runs alone, because it opens the devices and so shows how many workers they take.
 * The rest are then taken from a queue by several threads. */
#include "job/pages.h"

#include "exec/threads.h"
#include "job/dry_run.h"

#define SMALL_PIXELS (1 << 21)
#define LEAST_MEMORY (32 << 20) /* for each page that is in work */

typedef struct page_queue {
    ht_open_job *job;
    ht_goal_maker *maker;
    double share;
    GArray *pages;    /* of int64_t: those that fall to this rank */
    ht_limits limits; /* of each page */
    atomic_uint next;
    _Atomic(GError *) error; /* the first */
} page_queue;

bool ht_page_is_small(const ht_open_job *job, int64_t index)
{
    return job->inputs.image_count > 1 && ht_inputs_pixels(&job->inputs, index) <= SMALL_PIXELS;
}

static int64_t page_at(const page_queue *self, guint position)
{
    return g_array_index(self->pages, int64_t, position);
}

static bool run_page(const page_queue *self, guint position, GError **error)
{
    g_auto(ht_image_run) run = ht_image_run_of(self->job, page_at(self, position), HT_EXECUTE);
    run.share *= self->share;
    run.limits = self->limits;
    return ht_image_run_deliver(&run, self->maker, error);
}

static void *run_pages(void *user)
{
    page_queue *self = user;
    GError *error = NULL;
    for (guint position; !self->error && !error && (position = self->next++) < self->pages->len;)
        run_page(self, position, &error);
    ht_keep_first_error(&self->error, error);
    return NULL;
}

static ht_limits divided(ht_limits limits, int workers, int parts)
{
    limits.threads = workers / parts;
    limits.memory /= parts;
    limits.keep_workspaces = true;
    return limits;
}

/* Whether all the pages that are left fit these limits. */
static bool pages_fit(const page_queue *self, const ht_limits *limits)
{
    for (guint position = self->next; limits->memory && position < self->pages->len; position++) {
        int64_t index = page_at(self, position);
        bool repeats = position > self->next && page_at(self, position - 1) == index - 1 &&
                       ht_inputs_repeat(&self->job->inputs, index);
        if (!repeats && !ht_dry_run_fits(self->job, index, self->maker, limits))
            return false;
    }
    return true;
}

/* How many pages to have in work at once. */
static int count_at_once(const page_queue *self, int workers)
{
    const ht_limits *whole = &self->job->limits;
    int count = MIN(workers, (int)(self->pages->len - self->next));
    if (whole->memory)
        count = (int)MIN(count, whole->memory / LEAST_MEMORY);
    if (count < 2 || whole->device_memory)
        return 1;
    ht_limits each = divided(*whole, workers, count);
    return pages_fit(self, &each) ? count : 1;
}

bool ht_run_small_pages(ht_open_job *job, const GArray *pages, ht_goal_maker *maker, double share,
                        GError **error)
{
    g_autoptr(GArray) own = g_array_new(FALSE, FALSE, sizeof(int64_t));
    for (guint i = 0; i < pages->len; i++)
        if (ht_ranks_take(job->job->comm, i))
            g_array_append_val(own, g_array_index(pages, int64_t, i));
    if (!own->len)
        return true;
    page_queue queue = {job, maker, share, own, job->limits, .next = 1};
    if (!run_page(&queue, 0, error))
        return false;

    int workers = job->job->threads ? job->job->threads : ht_engine_workers(job->job->engine);
    int count = count_at_once(&queue, workers);
    queue.limits = divided(job->limits, workers, count);
    ht_run_threads(count, run_pages, &queue);
    if (queue.error)
        g_propagate_error(error, queue.error);
    return !queue.error;
}
