/* The sweeps of a course that gather statistics: all at once if they fit, and else in parts. */
#include <inttypes.h>

#include "base/machine.h"
#include "exec/spill.h"
#include "job/course.h"
#include "statistics/parts.h"

/* Statistics that can be gathered in parts keep to this, or to this share of the ceiling. */
#define STATISTICS_MEMORY (64 << 20)
#define STATISTICS_SHARE 4
/* A table in memory is copied to the graph, and for the device by each variant. */
#define TABLE_COPIES 3
/* A table that dwarfs its image would fill the disk, so it has to fit in memory. */
#define MOST_ENTRIES_PER_PIXEL 256

/* Counts `bytes` against the ceiling. */
static bool reserve(ht_course *self, int64_t bytes, GError **error)
{
    if (bytes <= ht_course_ceiling(self) - self->reducer_bytes) {
        self->reducer_bytes += bytes;
        return true;
    }
    self->wanted_memory = MIN(bytes, INT64_MAX / 2) + self->reducer_bytes;
    return ht_fail(error, HT_REFUSED, "its statistics need %" PRId64 "M; raise --memory",
                   ht_ceil_div(self->wanted_memory, 1 << 20));
}

static bool measure(ht_course *self, const ht_graph *graph, const ht_node *node,
                    ht_reducer *reducer, GError **error)
{
    ht_delivery delivery = {node, ht_lossless_type(node), ht_reducer_sink(reducer)};
    g_autofree char *purpose = g_strdup_printf("statistics of %s", node->step);
    for (bool again = true; again; self->sweeps += again && !self->part) {
        if (!ht_course_deliver(self, graph, purpose, &delivery, 1, error) ||
            !ht_reducer_merge(reducer, self->comm, error))
            return false;
        again = self->progress && ht_reducer_end_sweep(reducer);
    }
    return true;
}

/* Adds the leaf for the entries of a digest. Each rank has all of them, in a spill of its own. */
static ht_spill *add_table(ht_course *self, ht_graph *graph, const ht_reduce *reduce,
                           ht_parts *parts, GError **error)
{
    ht_image image = ht_parts_table(parts);
    if (image.width > INT32_MAX) {
        ht_fail(error, HT_REFUSED,
                "a row of its cells has too many entries; use larger cells or fewer bins");
        return NULL;
    }
    ht_spill *spill = ht_spill_new_table(&image);
    g_ptr_array_add(self->spills, spill);
    self->spill_bytes += spill->bytes;
    spill->feed.valid = true;
    spill->feed.entries = reduce->entries;
    spill->feed.cell = (ht_size){reduce->cell.x > 0 ? reduce->cell.x : (int)reduce->input->width,
                                 reduce->cell.y > 0 ? reduce->cell.y : (int)reduce->input->height};
    ht_node *leaf = ht_graph_add(
        graph,
        &(ht_node){.image = image, .step = ht_node_of(reduce->input)->step, .feed = &spill->feed});
    ht_graph_set_units(graph, &leaf->image, NULL);
    ht_parts_result(parts)->table = &leaf->image;
    return spill;
}

/* A plan has the first part stand for all. */
static bool measure_parts(ht_course *self, const ht_graph *graph, const ht_node *node,
                          ht_parts *parts, ht_spill *table, GError **error)
{
    if (table && self->progress && !ht_spill_open(table, NULL, self->tmp_dir, error))
        return false;
    ht_region region;
    bool fine = true;
    self->part = &region;
    for (ht_reducer *reducer; fine && (reducer = ht_parts_next(parts, &region));) {
        fine = measure(self, graph, node, reducer, error);
        if (!self->progress)
            break;
        fine = fine && ht_parts_digest(parts, table ? &table->sink : NULL, error);
    }
    self->part = NULL;
    self->sweeps--;
    return fine;
}

static const ht_statistics *gather_in_parts(ht_course *self, const ht_graph *graph,
                                            const ht_reduce *reduce, ht_parts *parts, bool sweep,
                                            GError **error)
{
    g_ptr_array_add(self->parts, parts);
    int64_t working = ht_parts_working_bytes(parts);
    ht_spill *table = NULL;
    if (!reserve(self, ht_parts_lasting_bytes(parts), error) || !reserve(self, working, error) ||
        (reduce->entries && !(table = add_table(self, (ht_graph *)graph, reduce, parts, error))) ||
        (sweep && !measure_parts(self, graph, ht_node_of(reduce->input), parts, table, error)))
        return NULL;
    self->reducer_bytes -= working;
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

const ht_statistics *ht_course_gather(ht_course *course, const ht_graph *graph,
                                      const ht_reduce *reduce, bool sweep, GError **error)
{
    ht_course_begin(course);
    int threads = course->threads ? course->threads : ht_machine_processors();
    int allowance = (int)MIN(ht_course_ceiling(course) / STATISTICS_SHARE, STATISTICS_MEMORY);
    /* Ranks must make the same parts, so they go by the most threads and the least memory. */
    int shared[] = {threads, -allowance};
    if (reduce->digest && !ht_agree_on_largest(course->comm, shared, 2, error))
        return NULL;
    threads = shared[0];
    allowance = -shared[1];

    if (suits_parts(reduce, threads, allowance - course->reducer_bytes))
        return gather_in_parts(course, graph, reduce, ht_parts_new(reduce, threads, allowance),
                               sweep, error);
    if (!reserve(course, ht_reducer_bytes(reduce, threads), error))
        return NULL;
    ht_reducer *reducer = ht_reducer_new(reduce);
    g_ptr_array_add(course->reducers, reducer);
    if (sweep && !measure(course, graph, ht_node_of(reduce->input), reducer, error))
        return NULL;
    return ht_reducer_result(reducer);
}
