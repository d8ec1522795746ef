/* Each sweep starts its workers, one on each thread, and each worker takes the next tile whenever
 * it is free. A worker reads, computes and writes whole tiles by itself, so those three overlap
 * between workers with nothing handed from thread to thread. */
#include "exec/executor.h"

#include <inttypes.h>

#include "exec/ahead.h"
#include "exec/in_place.h"
#include "exec/ranks.h"
#include "exec/spill.h"
#include "exec/threads.h"
#include "exec/worker.h"
#include "plan/tiles/order.h"

/* ---- Sources ---- */

void ht_executor_clear(ht_executor *executor)
{
    g_clear_pointer(&executor->spills, g_hash_table_unref);
    g_clear_pointer(&executor->lent, g_hash_table_unref);
}

void ht_executor_lend(ht_executor *executor, const ht_feed *feed, const ht_source *source)
{
    if (!executor->lent)
        executor->lent = g_hash_table_new(NULL, NULL);
    g_hash_table_insert(executor->lent, (void *)feed, (void *)source);
}

static ht_spill *find_spill(const ht_executor *self, const ht_feed *feed)
{
    return self->spills ? g_hash_table_lookup(self->spills, feed) : NULL;
}

/* `device` is NULL unless the feed is resident. */
static ht_spill *open_spill(ht_executor *self, const ht_feed *feed, ht_comm *comm,
                            ht_device *device, GError **error)
{
    if (!self->spills)
        self->spills = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)ht_spill_free);
    ht_spill *spill =
        device ? ht_spill_open_resident(feed, device, g_steal_pointer(&self->used), error)
               : ht_spill_open(feed, comm, self->tmp_dir, error);
    if (spill)
        g_hash_table_insert(self->spills, (void *)feed, spill);
    return spill;
}

void ht_executor_drop_spills(ht_executor *executor, const ht_plan *plan)
{
    for (guint i = 0; executor->spills && i < plan->sweeps->len; i++)
        g_hash_table_remove(executor->spills, ((ht_planned_sweep *)plan->sweeps->pdata[i])->spill);
}

const ht_sink *ht_executor_add_spill(ht_executor *executor, const ht_feed *feed, GError **error)
{
    const ht_spill *spill = open_spill(executor, feed, NULL, NULL, error);
    return spill ? &spill->sink : NULL;
}

const ht_source *ht_executor_source(const ht_executor *executor, const ht_feed *feed)
{
    if (feed->step != HT_FROM_SPILL)
        return feed->mask ? executor->inputs[feed->step]->mask
                          : &executor->inputs[feed->step]->pixels;
    const ht_spill *spill = find_spill(executor, feed);
    return spill ? &spill->source : g_hash_table_lookup(executor->lent, feed);
}

/* A table from each feed that the sweep reads to its source. */
static GHashTable *find_sources(const ht_executor *self, const ht_planned_sweep *planned)
{
    GHashTable *sources = g_hash_table_new(NULL, NULL);
    const GPtrArray *leaves = planned->schedules[0][HT_GENERAL]->leaves;
    for (guint i = 0; i < leaves->len; i++) {
        const ht_feed *feed = ((const ht_value *)leaves->pdata[i])->node->feed;
        g_hash_table_insert(sources, (void *)feed, (void *)ht_executor_source(self, feed));
    }
    return sources;
}

/* ---- The tiles of one sweep ---- */

/* The tiles of one portion. */
typedef struct tile_run {
    ht_tile_order order;
    const ht_sink *const *sinks; /* by delivery */
} tile_run;

/* A position among the runs, which only moves forward. */
typedef struct tile_cursor {
    const tile_run *run;
    int64_t first; /* the index of that run's first tile */
} tile_cursor;

static ht_region seek_tile(void *cursor, int64_t index)
{
    tile_cursor *self = cursor;
    while (index >= self->first + self->run->order.total)
        self->first += self->run++->order.total;
    return ht_tile_at(&self->run->order, index - self->first);
}

typedef struct tile_queue {
    const ht_dispatch *dispatch;
    const tile_run *runs;
    int64_t total; /* of the tiles of all runs */
    ht_ahead *ahead;
    ht_progress *progress;
    double share; /* of each tile */
    atomic_int workers;
    _Atomic int64_t next;
    _Atomic(GError *) error; /* the first */
} tile_queue;

static void *work(void *user)
{
    tile_queue *self = user;
    ht_worker *worker = ht_worker_new(self->dispatch, self->workers++);
    GError *error = NULL;
    const ht_remote_waiter before = ht_progress_watch(self->progress);
    tile_cursor cursor = {.run = self->runs};
    for (int64_t index; !self->error && !error && (index = self->next++) < self->total;) {
        ht_region tile = seek_tile(&cursor, index);
        ht_ahead_advance(self->ahead, index);
        if (ht_worker_run(worker, &tile, cursor.run->sinks, &error))
            ht_progress_add(self->progress, self->share, &error);
    }
    ht_remote_set_waiter(before);
    ht_keep_first_error(&self->error, error);
    ht_worker_free(worker);
    return NULL;
}

static void say_where_time_went(const ht_log *log, _Atomic int64_t *spent, double seconds)
{
    int64_t total = 1;
    ht_activity most = HT_STARTING;
    for (ht_activity each = 0; each < HT_ACTIVITIES; each++) {
        total += spent[each];
        most = spent[each] > spent[most] ? each : most;
    }
    g_autoptr(GString) shares = g_string_new("");
    for (ht_activity each = 0; each < HT_ACTIVITIES; each++)
        g_string_append_printf(shares, "%s%s %d%%", each ? ", " : "", ht_activity_name(each),
                               (int)((100 * spent[each] + total / 2) / total));
    ht_say(log, HT_DETAIL, "swept in %d ms (%s); the bottleneck is %s", (int)(1000 * seconds),
           shares->str, ht_activity_name(most));
}

static bool run_tiles(const ht_executor *self, const ht_compiled_sweep *compiled,
                      const tile_run *runs, int64_t total, double share, GError **error)
{
    const ht_planned_sweep *planned = compiled->planned;
    g_autoptr(GHashTable) sources = find_sources(self, planned);
    _Atomic int64_t spent[HT_ACTIVITIES] = {0};
    double start = ht_now();
    ht_dispatch dispatch = {self->engine, compiled,
                            sources,      ht_cache_new(planned->tiling.cache_bytes),
                            spent,        self->spills};
    tile_cursor announced = {.run = runs};
    g_autoptr(ht_ahead) ahead = ht_ahead_new(&dispatch, total, seek_tile, &announced);
    tile_queue queue = {.dispatch = &dispatch,
                        .runs = runs,
                        .total = total,
                        .ahead = ahead,
                        .progress = self->progress,
                        .share = share / (double)total};
    ht_run_threads(planned->tiling.workers, work, &queue);
    ht_cache_free(dispatch.cache);
    if (queue.error) {
        g_propagate_error(error, queue.error);
        return false;
    }
    say_where_time_went(self->log, spent, (ht_now() - start) / 1e6);
    ht_trace *trace = ht_engine_trace(self->engine);
    return !trace || ht_trace_flush(trace, error);
}

/* ---- Sweeps ---- */

/* The sweep's sinks start at `first_sink` among those of each portion. */
static bool run_sweep(const ht_executor *self, const ht_compiled_sweep *compiled,
                      const ht_portion *portions, int count, int first_sink, double share,
                      GError **error)
{
    const ht_planned_sweep *planned = compiled->planned;
    const ht_tiling *tiling = &planned->tiling;
    ht_say(self->log, HT_DETAIL,
           "%s: tiles of %" PRId64 "x%" PRId64 ", %d at a time, in %" PRId64 " bytes",
           planned->purpose, tiling->tile[HT_X], tiling->tile[HT_Y], tiling->workers,
           tiling->host_bytes);
    const ht_sink *sink = portions->sinks[first_sink];
    const ht_source *source = count == 1 ? ht_in_place_source(self, planned, sink) : NULL;
    if (source)
        return ht_in_place_run(self, source, sink, tiling->workers, share, error);
    const ht_region slab = ht_ranks_slab(self->comm, &planned->sweep);
    g_autofree tile_run *runs = g_new0(tile_run, count);
    int64_t total = 0;
    for (int i = 0; i < count; i++) {
        const ht_region region =
            portions[i].region ? ht_region_intersect(&slab, portions[i].region) : slab;
        if (!ht_region_is_empty(&region))
            runs[i] = (tile_run){ht_tile_order_of(&planned->sweep, tiling, &region),
                                 portions[i].sinks + first_sink};
        total += runs[i].order.total;
    }
    bool done = total ? run_tiles(self, compiled, runs, total, share, error)
                      : ht_progress_add(self->progress, share, error);
    /* The ranks end together, because on NFS a spill lasts only while the root has it open. */
    if (!done || !ht_ranks_wait(self->comm, "swept", error))
        return false;
    ht_compiled_store(compiled);
    return true;
}

static bool make_spill(ht_executor *self, const ht_compiled_sweep *compiled, double share,
                       GError **error)
{
    const ht_feed *feed = compiled->planned->spill;
    ht_spill *spill =
        open_spill(self, feed, self->comm, feed->resident ? compiled->on->device : NULL, error);
    return spill &&
           run_sweep(self, compiled, &(ht_portion){.sinks = (const ht_sink *[]){&spill->sink}}, 1,
                     0, share, error) &&
           ht_spill_settle(spill, error);
}

static bool is_due(const ht_executor *self, const ht_planned_sweep *planned)
{
    return !planned->spill || !self->spills || !g_hash_table_contains(self->spills, planned->spill);
}

/* A spill that has been closed keeps its entry, so that it is not made again. */
static void close_spills_after(ht_executor *self, const ht_plan *plan,
                               const ht_planned_sweep *reader)
{
    for (guint i = 0; i < plan->sweeps->len; i++) {
        const ht_planned_sweep *planned = plan->sweeps->pdata[i];
        if (planned->last_reader != reader)
            continue;
        if (planned->spill->resident && !self->used)
            g_hash_table_steal_extended(self->spills, planned->spill, NULL, (void **)&self->used);
        g_hash_table_insert(self->spills, planned->spill, NULL);
    }
}

bool ht_execute(ht_executor *executor, const ht_compiled_plan *plan, const ht_portion *portions,
                int count, double share, GError **error)
{
    const ht_compiled_sweep *end = plan->sweeps + plan->plan->sweeps->len;
    int due = 0, first_sink = 0;
    for (const ht_compiled_sweep *sweep = plan->sweeps; sweep < end; sweep++)
        due += is_due(executor, sweep->planned);
    bool done = true;
    for (const ht_compiled_sweep *sweep = plan->sweeps; done && sweep < end; sweep++) {
        const ht_planned_sweep *planned = sweep->planned;
        if (!is_due(executor, planned))
            continue;
        done = planned->spill
                   ? make_spill(executor, sweep, share / due, error)
                   : run_sweep(executor, sweep, portions, count, first_sink, share / due, error);
        if (done)
            close_spills_after(executor, plan->plan, planned);
        first_sink += planned->spill ? 0 : planned->sweep.delivery_count;
    }
    g_clear_pointer(&executor->used, ht_spill_free);
    return done;
}
