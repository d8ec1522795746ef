/* Runs a batch on a pool of threads, each of which takes the next entry whenever admission control
 * has room for one. task.c does the work on an entry, and monitor.c reports to the caller. */
#include "base/lock.h"
#include "batch/combined.h"
#include "batch/fingerprint.h"
#include "batch/split.h"
#include "exec/threads.h"

typedef struct pool {
    ht_batch_state state;
    GMutex lock; /* guards the rest, and is held while the scheduler chooses */
    int64_t next;
    bool exhausted;
} pool;

/* An entry is only taken when it can start soon, so that other processes may have it until then. */
static bool take_next(pool *self, int64_t *index, int64_t *files_left)
{
    const ht_batch_scheduler *scheduler = &self->state.scheduler;
    int64_t count = self->state.batch->entries->len;
    ht_admission_await(self->state.admission);
    HT_HOLD(&self->lock);
    if (ht_monitor_is_stopped(self->state.monitor) || self->exhausted)
        return false;
    *index = scheduler->next ? scheduler->next(scheduler->user) : self->next++;
    self->exhausted = *index < 0 || *index >= count;
    *files_left = scheduler->run ? 1 : count - *index;
    return !self->exhausted;
}

static bool run_next(pool *self)
{
    int64_t index = 0, files_left = 0;
    if (!take_next(self, &index, &files_left))
        return false;
    ht_batch_run_entry(&self->state, index, files_left);
    return true;
}

static void *run_until_exhausted(void *user)
{
    while (run_next(user))
        continue;
    return NULL;
}

/* Files run one at a time until one is done, since that one opens the devices and builds the
 * programs. Then the pool gets a thread for each token of admission control, and one more to start
 * a file while another finishes its outputs. */
static void run_pool(pool *self)
{
    ht_batch_state *state = &self->state;
    while (!state->has_succeeded && run_next(self))
        continue;
    int64_t more = 0;
    if (!self->exhausted && !state->scheduler.run)
        more =
            MIN(ht_admission_capacity(state->admission), (int64_t)state->batch->entries->len - 2);
    ht_run_threads(1 + (int)MAX(more, 0), run_until_exhausted, self);
}

bool ht_batch_run(const ht_batch *batch, const ht_batch_scheduler *scheduler, GError **error)
{
    g_autoptr(GChecksum) fingerprint = ht_fingerprint_begin(batch->model.recipe);
    g_autoptr(ht_combined) table =
        batch->table ? ht_combined_open(batch, fingerprint, error) : NULL;
    if (batch->table && !table)
        return false;
    if (!scheduler)
        ht_batch_announce(batch);
    g_autoptr(ht_plan_cache) plan_cache = ht_plan_cache_new();
    pool self = {.state = {.batch = batch,
                           .scheduler = scheduler ? *scheduler : (ht_batch_scheduler){0},
                           .fingerprint = fingerprint,
                           .admission = ht_admission_new(batch->model.engine),
                           .plan_cache = plan_cache,
                           .monitor = ht_monitor_new(batch),
                           .is_current = table && ht_combined_is_current(table)}};
    g_mutex_init(&self.lock);
    g_mutex_init(&self.state.judging);
    if (ht_recipe_splits(batch->model.recipe))
        ht_batch_run_split(&self.state);
    else if (!ht_monitor_is_stopped(self.state.monitor))
        run_pool(&self);
    g_mutex_clear(&self.state.judging);
    g_mutex_clear(&self.lock);
    ht_admission_free(self.state.admission);
    return ht_monitor_finish(self.state.monitor, error) &&
           (!table || ht_combined_commit(table, error));
}
