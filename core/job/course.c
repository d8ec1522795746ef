#include "job/course.h"

#include <inttypes.h>

#include "base/machine.h"
#include "base/type.h"
#include "exec/ranks.h"
#include "exec/spill.h"
#include "job/explain.h"
#include "plan/cut.h"
#include "plan/policy.h"
#include "statistics/parts.h"

#define DEFAULT_MEMORY (128 << 20)
#define DEFAULT_MEMORY_PER_WORKER (48 << 20)
/* Halos may multiply the work by this much before a sweep is cut, or given more than the default
 * memory. An image of few tiles is not worth either. */
#define OVERHEAD_WORTH_A_CUT 2
#define OVERHEAD_WORTH_MEMORY 4
#define FEW_TILES 16
/* Where passes wrap, few tiles can be much work. This is about a second, in the planner's unit. */
#define MUCH_WORK 3e9

void ht_course_clear(ht_course *course)
{
    g_clear_pointer(&course->stored, g_hash_table_unref);
    g_clear_pointer(&course->spills, g_ptr_array_unref);
    g_clear_pointer(&course->reducers, g_ptr_array_unref);
    g_clear_pointer(&course->parts, g_ptr_array_unref);
}

void ht_course_drop_statistics(ht_course *course)
{
    if (course->reducers) {
        g_ptr_array_set_size(course->reducers, 0);
        g_ptr_array_set_size(course->parts, 0);
    }
    course->reducer_bytes = 0;
}

void ht_course_begin(ht_course *course)
{
    if (course->stored)
        return;
    course->stored = g_hash_table_new(NULL, NULL);
    course->spills = g_ptr_array_new_with_free_func((GDestroyNotify)ht_spill_free);
    course->reducers = g_ptr_array_new_with_free_func((GDestroyNotify)ht_reducer_free);
    course->parts = g_ptr_array_new_with_free_func((GDestroyNotify)ht_parts_free);
}

int64_t ht_course_ceiling(const ht_course *course)
{
    return course->memory ? course->memory : ht_machine_allowance()->pixel_memory;
}

static ht_budget first_budget(const ht_course *self, const GArray *units)
{
    const ht_context_options *options = ht_engine_options(self->engine);
    ht_budget budget = {.device = INT64_MAX,
                        .workers = MAX(ht_machine_processors(), (int)units->len),
                        .tile = {options->tile_width, options->tile_height},
                        .recurs = self->recurs};
    for (guint i = 0; i < units->len; i++) {
        const ht_unit *unit = &g_array_index(units, ht_unit, i);
        /* The rest is for the driver, and for whatever else uses the device. */
        budget.device = MIN(budget.device, unit->style.profile->memory / 4 * 3);
        if (unit->device && options->device_memory)
            budget.device = MIN(budget.device, options->device_memory);
        if (unit->style.profile->gpu)
            budget.workers = MAX(budget.workers, HT_LEAST_GPU_WORKERS);
    }
    if (self->threads)
        budget.workers = self->threads;
    if (g_array_index(units, ht_unit, 0).style.profile->one_thread)
        budget.workers = 1;
    int64_t usual = MAX(DEFAULT_MEMORY, (int64_t)DEFAULT_MEMORY_PER_WORKER * budget.workers);
    budget.host =
        self->memory ? self->memory - self->reducer_bytes : MIN(usual, ht_course_ceiling(self));
    return budget;
}

ht_type ht_lossless_type(const ht_node *node)
{
    if (node->feed)
        return node->feed->source->type;
    if (ht_node_holds_integers(node))
        return node->image.holds;
    return node->wide || node->image.holds == HT_FLOAT64 ? HT_FLOAT64 : HT_FLOAT32;
}

static bool carry_out(ht_course *self, const ht_sweep *sweep, const char *purpose, GError **error);

static bool store(ht_course *self, const ht_graph *graph, const ht_node *node, GError **error)
{
    ht_type type = ht_lossless_type(node);
    ht_image image = node->image;
    if (node->pass.flags & HT_PARTIAL)
        image.bands = ht_partial_bands(node);
    ht_spill *spill =
        ht_spill_new(&image, type, !node->feed || node->feed->source->blocking.planar);
    g_ptr_array_add(self->spills, spill);
    self->spill_bytes += spill->bytes;
    self->sweeps++;
    if (node->feed) {
        spill->feed.has_nodata = node->feed->has_nodata;
        spill->feed.nodata = node->feed->nodata;
    }
    spill->feed.valid = !node->image.may_be_invalid;
    ht_sweep sweep = {graph, self->stored, &(ht_delivery){node, type, &spill->sink}, 1, true};
    g_autofree char *purpose = g_strdup_printf("spill of %s", node->step);
    if ((self->progress && !ht_spill_open(spill, self->comm, self->tmp_dir, error)) ||
        !carry_out(self, &sweep, purpose, error) || !ht_spill_settle(spill, error))
        return false;
    g_hash_table_insert(self->stored, (void *)node, &spill->feed);
    return true;
}

static bool is_wasteful(const ht_sweep *sweep, const ht_budget *budget, const ht_tiling *tiling,
                        double overhead)
{
    return tiling->overhead > overhead && !budget->tile[HT_X] &&
           (ht_dispatch_tile_count(sweep, tiling) > FEW_TILES ||
            (tiling->wraps && tiling->cost > MUCH_WORK));
}

/* What to store first, if the tiling is a poor one or does not fit. */
static const ht_node *choose_cut(const ht_sweep *sweep, const ht_budget *budget,
                                 const ht_tiling *tiling, bool fits)
{
    if (fits && tiling->awkward)
        return ht_cut_at_source(sweep, tiling->awkward);
    if (fits && !is_wasteful(sweep, budget, tiling, OVERHEAD_WORTH_A_CUT))
        return NULL;
    const ht_node *cut = ht_cut_halving(sweep, false), *first = sweep->deliveries[0].node;
    if (!cut && (!fits || is_wasteful(sweep, budget, tiling, OVERHEAD_WORTH_MEMORY)))
        cut = ht_cut_halving(sweep, true);
    /* Compressed strips of a wide image leave room for thin tiles only. */
    if (!cut && tiling->sink_bytes > budget->host / 4 && !ht_sweep_feed(sweep, first))
        cut = first;
    return cut;
}

static bool refuse(ht_course *self, const ht_compiled *compiled, const ht_budget *budget,
                   const ht_tiling *least, GError **error)
{
    const char *device = compiled->unit.style.profile->name;
    if (!least->workers)
        return ht_fail(error, HT_REFUSED,
                       "even %s, with its halos, is past what %s allows in one buffer or image",
                       budget->tile[HT_X] ? "one tile of the size that --tile gives"
                                          : "the smallest tile",
                       device);
    if (least->host_bytes <= budget->host)
        return ht_fail(error, HT_REFUSED,
                       "the job needs at least %" PRId64 "M on %s, and may use %" PRId64
                       "M; raise --device-memory or use another device",
                       ht_ceil_div(least->device_bytes, 1 << 20), device, budget->device >> 20);
    self->wanted_memory = least->host_bytes + self->reducer_bytes;
    /* A plan may name less, since a filter can ask for more statistics when it sees real ones. */
    if (self->memory)
        return ht_fail(error, HT_REFUSED,
                       "the job does not fit --memory; it needs %" PRId64 "M or more",
                       ht_ceil_div(self->wanted_memory, 1 << 20));
    return ht_fail(error, HT_REFUSED, "the job needs more memory than this machine can spare");
}

/* What a sweep reads from spills is this course's alone. */
static bool shares_kits(const ht_course *self)
{
    return self->compiled_all && !g_hash_table_size(self->stored);
}

static ht_compiled *take_kit(ht_course *self, const ht_sweep *sweep, const ht_unit *unit)
{
    for (guint i = 0; shares_kits(self) && i < self->compiled_all->len; i++)
        if (ht_compiled_serves(self->compiled_all->pdata[i], sweep, unit))
            return g_ptr_array_steal_index(self->compiled_all, i);
    return ht_compiled_new(sweep, unit);
}

static void leave_kit(ht_course *self, ht_compiled *compiled, bool fine)
{
    if (fine && self->progress)
        ht_compiled_store(compiled);
    if (fine && !compiled->lost && shares_kits(self))
        g_ptr_array_add(self->compiled_all, compiled);
    else
        ht_compiled_free(compiled);
}

static bool run(ht_course *self, ht_dispatch *dispatch, const GArray *units, const char *purpose,
                GError **error)
{
    const ht_tiling *tiling = dispatch->tiling;
    for (guint i = 0; i < units->len; i++) {
        const ht_unit *unit = &g_array_index(units, ht_unit, i);
        if (i > 0)
            g_ptr_array_add(dispatch->compiled_all, take_kit(self, dispatch->sweep, unit));
        if (dispatch->sweep->graph->wide && !unit->style.profile->has_double)
            return ht_fail(error, HT_REFUSED,
                           "the work needs float64, which %s lacks; use another --device, or set "
                           "precision = single in [pipeline] to work in float32",
                           unit->style.profile->name);
    }
    if (self->report) {
        json_t *explanation = ht_explain_sweep(dispatch, purpose, error);
        return explanation && json_array_append_new(self->report, explanation) == 0;
    }
    if (!self->progress)
        return true;
    ht_say(self->log, HT_DETAIL,
           "%s: tiles of %" PRId64 "x%" PRId64 ", %d at a time, in %" PRId64 " bytes", purpose,
           tiling->tile[HT_X], tiling->tile[HT_Y], tiling->workers, tiling->host_bytes);
    double share = self->share / MAX(self->sweeps, 1);
    ht_region part = ht_share_of(dispatch->sweep, self->comm),
              domain = ht_sweep_domain(dispatch->sweep);
    if (self->part && !dispatch->sweep->stores) {
        part = ht_region_intersect(&part, self->part);
        share *= (double)ht_region_samples(self->part) / (double)ht_region_samples(&domain);
    } else {
        self->sweeps--;
    }
    self->share -= share;
    if (self->windows)
        part =
            ht_region_intersect(&part, &self->windows[dispatch->sweep->deliveries[0].node->index]);
    /* Ranks end together, for on NFS a spill lasts only while rank 0 has it open. */
    return ht_dispatch_run(dispatch, &part, self->progress, share, error) &&
           ht_comm_meet(self->comm, "swept", 0, error);
}

static void keep_largest(void *item, const void *other, G_GNUC_UNUSED size_t bytes)
{
    *(int *)item = MAX(*(int *)item, *(const int *)other);
}

bool ht_agree_on_largest(ht_comm *comm, int *numbers, int count, GError **error)
{
    return ht_comm_merge(comm, numbers, count, sizeof *numbers, keep_largest, error);
}

/* Ranks may differ in devices and memory. All make a cut that one of them wants. */
static bool agree_on_cut(ht_comm *comm, const ht_sweep *sweep, const ht_node **cut, GError **error)
{
    ht_region domain = ht_sweep_domain(sweep);
    const GPtrArray *nodes = sweep->graph->nodes;
    int index = *cut ? (*cut)->index : -1;
    if (!ht_comm_meet(comm, "graph", nodes->len, error) ||
        !ht_comm_meet(comm, "domain", ht_region_samples(&domain), error) ||
        !ht_agree_on_largest(comm, &index, 1, error))
        return false;
    *cut = index < 0 ? NULL : nodes->pdata[index];
    return true;
}

/* Runs the sweep, unless it finds a node to store first. */
static bool attempt(ht_course *self, const ht_sweep *sweep, const char *purpose,
                    const ht_node **cut, GError **error)
{
    const GArray *units = ht_engine_units(self->engine, ht_sweep_computes(sweep), error);
    if (!units)
        return false;
    g_autoptr(GPtrArray) compiled_all = g_ptr_array_new();
    ht_compiled *compiled = take_kit(self, sweep, &g_array_index(units, ht_unit, 0));
    g_ptr_array_add(compiled_all, compiled);

    ht_budget budget = first_budget(self, units);
    self->most_workers = budget.workers;
    ht_tiling tiling;
    bool fits = ht_compiled_tiling(compiled, sweep, &budget, &tiling);
    *cut = choose_cut(sweep, &budget, &tiling, fits);
    while (!*cut && !self->memory && budget.host < ht_course_ceiling(self) &&
           (!fits || is_wasteful(sweep, &budget, &tiling, OVERHEAD_WORTH_MEMORY))) {
        budget.host = MIN(2 * budget.host, ht_course_ceiling(self));
        fits = ht_compiled_tiling(compiled, sweep, &budget, &tiling);
        *cut = choose_cut(sweep, &budget, &tiling, fits);
    }
    ht_dispatch dispatch = {self->engine, sweep, &tiling, &budget, .compiled_all = compiled_all};
    bool fine = agree_on_cut(self->comm, sweep, cut, error) &&
                (*cut || (fits ? run(self, &dispatch, units, purpose, error)
                               : refuse(self, compiled, &budget, &tiling, error)));
    for (guint i = 0; i < compiled_all->len; i++)
        leave_kit(self, compiled_all->pdata[i], fine);
    return fine;
}

static bool carry_out(ht_course *self, const ht_sweep *sweep, const char *purpose, GError **error)
{
    for (;;) {
        const ht_node *cut = ht_cut_required(sweep);
        if (!cut && !attempt(self, sweep, purpose, &cut, error))
            return false;
        if (!cut)
            return true;
        if (!store(self, sweep->graph, cut, error))
            return false;
    }
}

bool ht_course_deliver(ht_course *course, const ht_graph *graph, const char *purpose,
                       const ht_delivery *deliveries, int count, GError **error)
{
    ht_course_begin(course);
    return carry_out(course, &(ht_sweep){graph, course->stored, deliveries, count, false}, purpose,
                     error);
}
