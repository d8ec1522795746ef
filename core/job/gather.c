/* Statistics are gathered all at once if they fit in memory. Histograms of many cells or planes may
 * not, and then one plan is run on one part of the image after another. */
#include "job/gather.h"

#include <inttypes.h>

#include "plan/spill.h"
#include "statistics/parts.h"

/* Statistics that can be gathered in parts keep to this, or to this fraction of the ceiling. */
#define STATISTICS_MEMORY (64 << 20)
#define STATISTICS_FRACTION 4
/* A table in memory is copied to the graph, and for the device by each variant. */
#define TABLE_COPIES 3
/* A table that dwarfs its image would fill the disk, so it has to fit in memory. */
#define MOST_ENTRIES_PER_PIXEL 256

typedef struct gathering {
    ht_image_run *run;
    ht_graph *graph;
    const ht_reduce *reduce;
    double share; /* of the job's progress */
} gathering;

/* Counts `bytes` against the ceiling. */
static bool reserve(ht_image_run *run, int64_t bytes, GError **error)
{
    if (bytes <= ht_limits_ceiling(&run->limits) - run->limits.reserved) {
        run->limits.reserved += bytes;
        return true;
    }
    run->least_memory = MIN(bytes, INT64_MAX / 2) + run->limits.reserved;
    return ht_fail(error, HT_REFUSED, "its statistics need %" PRId64 "M; raise the `memory` option",
                   ht_ceil_div(run->least_memory, 1 << 20));
}

/* The plan serves any reducer of this request, since their sinks are all alike. */
static const ht_compiled_plan *plan_for(const gathering *self, const ht_reducer *reducer,
                                        GError **error)
{
    const ht_node *node = ht_node_of(self->reduce->input);
    const ht_region whole = ht_region_of(&node->image);
    g_autofree char *purpose = g_strdup_printf("statistics of %s", node->step);
    g_auto(ht_goals) goals = ht_goals_new();
    ht_goals_add(&goals, purpose, node, ht_lossless_type(node), &whole, ht_reducer_sink(reducer))
        ->times = ht_reducer_sweeps(self->reduce);
    return ht_image_run_plan(self->run, self->graph, &goals, error);
}

/* `part` is NULL for the whole image. */
static bool measure(const gathering *self, const ht_compiled_plan *plan, ht_reducer *reducer,
                    const ht_region *part, double share, GError **error)
{
    ht_executor *executor = &self->run->executor;
    const ht_sink *sink = ht_reducer_sink(reducer);
    do {
        if (!ht_execute(executor, plan, &(ht_portion){&sink, part}, 1,
                        share / ht_reducer_sweeps(self->reduce), error) ||
            !ht_ranks_merge_statistics(executor->comm, reducer, error))
            return false;
    } while (ht_reducer_end_sweep(reducer));
    return true;
}

static const ht_statistics *gather_at_once(const gathering *self, int threads, GError **error)
{
    ht_image_run *run = self->run;
    if (!reserve(run, ht_reducer_bytes(self->reduce, threads), error))
        return NULL;
    ht_reducer *reducer = ht_reducer_new(self->reduce);
    g_ptr_array_add(run->reducers, reducer);
    if (run->mode == HT_DESCRIBE)
        return ht_reducer_result(reducer);
    const ht_compiled_plan *plan = plan_for(self, reducer, error);
    bool done =
        plan && (run->mode == HT_PLAN || measure(self, plan, reducer, NULL, self->share, error));
    return done ? ht_reducer_result(reducer) : NULL;
}

/* ---- In parts ---- */

/* Adds the leaf from which passes read the entries of the filter's digest. */
static bool add_table(const gathering *self, ht_parts *parts, GError **error)
{
    ht_image image = ht_parts_table(parts);
    if (image.width > INT32_MAX)
        return ht_fail(error, HT_REFUSED,
                       "a row of its cells has too many entries; use larger cells or fewer bins");
    ht_feed feed = ht_spill_table_feed(&image, self->reduce);
    ht_node *leaf = ht_graph_add(
        self->graph, &(ht_node){.image = image,
                                .step = ht_node_of(self->reduce->input)->step,
                                .feed = ht_graph_keep(self->graph, &feed, sizeof feed)});
    ht_graph_set_units(self->graph, &leaf->image, NULL);
    ht_parts_result(parts)->table = &leaf->image;
    self->run->stored_bytes += ht_spill_bytes(&feed, &feed.whole);
    return true;
}

static bool measure_parts(const gathering *self, ht_parts *parts, GError **error)
{
    ht_region part, whole = ht_region_of(self->reduce->input);
    ht_reducer *reducer = ht_parts_next(parts, &part);
    const ht_compiled_plan *plan = plan_for(self, reducer, error);
    if (!plan || self->run->mode == HT_PLAN)
        return plan != NULL;
    const ht_image *table = ht_parts_result(parts)->table;
    const ht_sink *entries =
        table ? ht_executor_add_spill(&self->run->executor, ht_node_of(table)->feed, error) : NULL;
    if (table && !entries)
        return false;
    /* Parts overlap by a cell, so their shares would add up to a little too much. */
    for (double left = self->share; reducer; reducer = ht_parts_next(parts, &part)) {
        double fraction = (double)ht_region_samples(&part) / (double)ht_region_samples(&whole);
        double share = MIN(self->share * fraction, left);
        left -= share;
        if (!measure(self, plan, reducer, &part, share, error) ||
            !ht_parts_digest(parts, entries, error))
            return false;
    }
    return true;
}

static const ht_statistics *gather_in_parts(const gathering *self, ht_parts *parts, GError **error)
{
    ht_image_run *run = self->run;
    g_ptr_array_add(run->parts, parts);
    int64_t working = ht_parts_working_bytes(parts);
    if (!reserve(run, ht_parts_lasting_bytes(parts), error) || !reserve(run, working, error) ||
        (self->reduce->entries && !add_table(self, parts, error)) ||
        (run->mode != HT_DESCRIBE && !measure_parts(self, parts, error)))
        return NULL;
    run->limits.reserved -= working;
    return ht_parts_result(parts);
}

static bool suits_parts(const ht_reduce *reduce, int threads, int64_t room)
{
    int64_t cell = (int64_t)reduce->cell.x * reduce->cell.y;
    if (!reduce->digest || (cell > 0 && reduce->entries / cell > MOST_ENTRIES_PER_PIXEL))
        return false;
    ht_reduce with_copies = *reduce;
    with_copies.entries *= 1 + TABLE_COPIES;
    return ht_reducer_bytes(&with_copies, threads) > room;
}

const ht_statistics *ht_gather(ht_image_run *run, ht_graph *graph, const ht_reduce *reduce,
                               GError **error)
{
    const gathering self = {run, graph, reduce, ht_image_run_take_share(run)};
    const ht_limits *limits = &run->limits;
    /* Ranks must make the same parts, so they go by the most threads and the least memory. */
    int most[] = {limits->threads ? limits->threads : limits->processors,
                  -(int)MIN(ht_limits_ceiling(limits) / STATISTICS_FRACTION, STATISTICS_MEMORY)};
    if (reduce->digest && !ht_ranks_largest(run->executor.comm, most, G_N_ELEMENTS(most), error))
        return NULL;
    int threads = most[0], allowance = -most[1];
    if (suits_parts(reduce, threads, allowance - limits->reserved))
        return gather_in_parts(&self, ht_parts_new(reduce, threads, allowance), error);
    return gather_at_once(&self, threads, error);
}
