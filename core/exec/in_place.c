/* Threads take the source's blocks in turn, so that none has to wait for another's. */
#include "exec/in_place.h"

#include <string.h>

#include "base/type.h"
#include "exec/threads.h"

/* Whether a source can write there as it would into a block of its own. */
static bool has_plain_rows(const ht_view *view)
{
    const int64_t bytes = ht_facts(view->type)->bytes;
    bool is_plain = view->stride[HT_X] == bytes && (uintptr_t)view->data % bytes == 0;
    for (int axis = 0; axis < HT_AXES; axis++)
        is_plain &= view->stride[axis] >= 0 && view->stride[axis] % bytes == 0;
    return is_plain;
}

const ht_source *ht_in_place_source(const ht_executor *executor, const ht_planned_sweep *planned,
                                    const ht_sink *sink)
{
    const ht_schedule *schedule = planned->schedules[0][HT_GENERAL];
    if (!planned->on_host || planned->sweep.delivery_count != 1 || !sink->memory ||
        !has_plain_rows(sink->memory))
        return NULL;
    const ht_value *value = schedule->deliveries->pdata[0];
    const ht_source *source =
        value->node->feed ? ht_executor_source(executor, value->node->feed) : NULL;
    const bool is_whole = source && source->reads_in_place && source->type == sink->memory->type &&
                          memcmp(&source->whole, &sink->memory->region, sizeof(ht_region)) == 0;
    return is_whole ? source : NULL;
}

typedef struct block_queue {
    const ht_source *source;
    const ht_view *memory;
    ht_progress *progress;
    int64_t sides[HT_AXES], counts[HT_AXES], total;
    double share; /* of each block */
    _Atomic int64_t next;
    _Atomic(GError *) error; /* the first */
} block_queue;

static ht_view block_at(const block_queue *self, int64_t index)
{
    ht_region region;
    for (int axis = 0; axis < HT_AXES; axis++) {
        region.start[axis] = index % self->counts[axis] * self->sides[axis];
        region.end[axis] = region.start[axis] + self->sides[axis];
        index /= self->counts[axis];
    }
    return ht_view_part(self->memory, &region);
}

static void *work(void *user)
{
    block_queue *self = user;
    GError *error = NULL;
    const ht_remote_waiter before = ht_progress_watch(self->progress);
    for (int64_t index; !self->error && !error && (index = self->next++) < self->total;) {
        const ht_view block = block_at(self, index);
        if (self->source->read(self->source, &block, &error))
            ht_progress_add(self->progress, self->share, &error);
    }
    ht_remote_set_waiter(before);
    ht_keep_first_error(&self->error, error);
    return NULL;
}

bool ht_in_place_run(const ht_executor *executor, const ht_source *source, const ht_sink *sink,
                     int threads, double share, GError **error)
{
    const double start = ht_now();
    block_queue queue = {source, sink->memory, executor->progress, .total = 1};
    for (int axis = 0; axis < HT_AXES; axis++) {
        queue.sides[axis] = ht_block_extent(&source->blocking, axis, source->whole.end[HT_BAND]);
        queue.counts[axis] = ht_ceil_div(source->whole.end[axis], queue.sides[axis]);
        queue.total *= queue.counts[axis];
    }
    queue.share = share / (double)queue.total;
    ht_run_threads((int)MIN(threads, queue.total), work, &queue);
    if (queue.error) {
        g_propagate_error(error, queue.error);
        return false;
    }
    ht_say(executor->log, HT_DETAIL, "made in place in %d ms", (int)((ht_now() - start) / 1000));
    return true;
}
