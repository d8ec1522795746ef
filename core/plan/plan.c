/* Plans each goal as one sweep. Where that cannot be done, or would be wasteful, it picks a node to
 * spill, plans a sweep for that node in the same way, and then tries the goal again. */
#include "plan/plan.h"

#include <string.h>

#include "plan/cut.h"
#include "plan/fit.h"
#include "plan/lifetimes.h"
#include "plan/rounds.h"
#include "plan/spill.h"
#include "plan/voids.h"
#include "plan/window.h"

/* What starting any job takes, in the unit of tiling.c. */
#define START_COST 2e8
/* A ceiling on memory is refused if it multiplies the estimated time by more than this. */
#define MOST_SLOWDOWN 2.3

typedef struct planner {
    const ht_plan_request *request;
    ht_plan *plan;
    GHashTable *stored;   /* every spill so far, including those of only a part of a node */
    ht_region *windows;   /* by node index; NULL if every goal is a whole image */
    int64_t least_memory; /* after a refusal for memory */
    bool cut_for_rounds;  /* the last cut was one between rounds */
    bool has_residents;
} planner;

static GHashTable *copy_table(GHashTable *table)
{
    GHashTable *copy = g_hash_table_new(NULL, NULL);
    if (!table)
        return copy;
    GHashTableIter each;
    g_hash_table_iter_init(&each, table);
    for (void *node, *feed; g_hash_table_iter_next(&each, &node, &feed);)
        g_hash_table_insert(copy, node, feed);
    return copy;
}

static bool covers(const ht_region *region, const ht_node *node)
{
    ht_region whole = ht_region_of(&node->image), part = ht_region_intersect(region, &whole);
    return memcmp(&part, &whole, sizeof whole) == 0;
}

/* ---- One sweep ---- */

static void drop_schedules(ht_planned_sweep *planned)
{
    for (int device = 0; device < planned->device_count; device++)
        for (int variant = 0; variant < HT_VARIANTS; variant++)
            ht_schedule_free(planned->schedules[device][variant]);
    g_clear_pointer(&planned->schedules, g_free);
    planned->device_count = 0;
}

static void free_sweep(void *data)
{
    ht_planned_sweep *planned = data;
    drop_schedules(planned);
    g_clear_pointer(&planned->sweep.stored, g_hash_table_unref);
    g_free(planned->sweep.deliveries);
    g_free(planned->purpose);
    g_free(planned->spill);
    g_free(planned);
}

static bool has_clean_variant(const ht_sweep *sweep, const ht_schedule *general)
{
    /* A partial result is stored with its weights, which only the general variant makes. */
    if (sweep->deliveries[0].node->pass.flags & HT_PARTIAL)
        return false;
    for (guint i = 0; i < general->leaves->len && general->stage_count; i++)
        if (ht_feed_is_suspect(((const ht_value *)general->leaves->pdata[i])->node->feed))
            return true;
    return false;
}

static void make_schedules(ht_planned_sweep *planned, const ht_limits *limits)
{
    const ht_sweep *sweep = &planned->sweep;
    drop_schedules(planned);
    planned->device_count = limits->device_count;
    planned->schedules = g_malloc0_n(limits->device_count, sizeof *planned->schedules);
    for (int device = 0; device < limits->device_count; device++) {
        ht_schedule **pair = planned->schedules[device];
        pair[HT_GENERAL] = ht_schedule_new(sweep, &limits->styles[device], false);
        if (has_clean_variant(sweep, pair[HT_GENERAL]))
            pair[HT_CLEAN] = ht_schedule_new(sweep, &limits->styles[device], true);
    }
}

static void leave_room_for_residents(ht_limits *limits)
{
    int64_t bytes = ht_limits_resident_bytes(limits);
    limits->device_memory = ht_limits_budget(limits).device - bytes;
    limits->reserved += limits->styles->profile->gpu ? 0 : bytes;
}

/* Completes the sweep as it stands, unless it sets *cut to a node that should be spilled first. */
static bool try_sweep(planner *self, ht_planned_sweep *planned, const ht_node **cut, GError **error)
{
    g_clear_pointer(&planned->sweep.stored, g_hash_table_unref);
    planned->sweep.stored = copy_table(self->stored);
    const ht_limits *given = &self->request->limits;
    *cut = ht_rounds_cut(&planned->sweep, given);
    self->cut_for_rounds = *cut != NULL;
    *cut = *cut ? *cut : ht_cut_required(&planned->sweep);
    if (*cut)
        return true;
    planned->on_host = !ht_sweep_computes(&planned->sweep);
    ht_limits limits = planned->on_host ? ht_limits_on_host(given) : *given;
    if (self->has_residents && !planned->on_host)
        leave_room_for_residents(&limits);
    make_schedules(planned, &limits);
    return ht_fit_sweep(planned, &limits, cut, &self->least_memory, error);
}

static bool add_spill(planner *self, const ht_node *node, GError **error);

static void append_sweep(planner *self, ht_planned_sweep *planned)
{
    planned->flattens_voids =
        planned->schedules[0][HT_CLEAN] && ht_sweep_flattens_voids(&planned->sweep);
    g_ptr_array_add(self->plan->sweeps, planned);
}

/* Takes over `planned`, and adds it to the plan after the spills that it needs. */
static bool add_sweep(planner *self, ht_planned_sweep *planned, GError **error)
{
    const ht_node *cut = NULL;
    do {
        if (!try_sweep(self, planned, &cut, error) || (cut && !add_spill(self, cut, error))) {
            free_sweep(planned);
            return false;
        }
    } while (cut);
    append_sweep(self, planned);
    return true;
}

/* ---- Spills and goals ---- */

/* A fold's tiles run through all the planes that it takes in. */
static void span_planes(ht_region *region, const ht_node *fold)
{
    ht_axis axis = ht_fold_axis(fold);
    for (int i = 0; i < fold->input_count; i++)
        region->end[axis] = MAX(region->end[axis], ht_region_of(fold->pass.inputs[i]).end[axis]);
}

/* What the resident spills of other steps may still hold: up to three of each are kept. */
static int64_t resident_bytes(const planner *self, const ht_node *beside)
{
    g_autoptr(GHashTable) steps = g_hash_table_new(NULL, NULL);
    int64_t bytes = 0;
    GHashTableIter each;
    g_hash_table_iter_init(&each, self->stored);
    for (void *node, *found; g_hash_table_iter_next(&each, &node, &found);) {
        const ht_feed *feed = found;
        const char *step = ((const ht_node *)node)->step;
        if (feed->resident && step != beside->step && g_hash_table_add(steps, (void *)step))
            bytes += (((const ht_node *)node)->feed ? 1 : 3) * ht_spill_bytes(feed, &feed->whole);
    }
    return bytes;
}

static bool add_spill(planner *self, const ht_node *node, GError **error)
{
    ht_feed feed = ht_spill_feed(node);
    if (self->cut_for_rounds && !ht_node_is_fold(node))
        ht_rounds_place(&feed, &self->request->limits, resident_bytes(self, node));
    self->has_residents |= feed.resident;
    ht_delivery delivery = {node, feed.type, .blocking = feed.blocking, .resident = feed.resident};
    delivery.blocking.thread_bytes = ht_spill_block_bytes(&feed);
    const ht_region part = self->windows ? self->windows[node->index] : ht_region_of(&node->image);
    ht_planned_sweep *planned = g_new(ht_planned_sweep, 1);
    *planned = (ht_planned_sweep){.sweep = {.graph = self->request->graph,
                                            .deliveries = g_memdup2(&delivery, sizeof delivery),
                                            .delivery_count = 1,
                                            .fold = ht_node_is_fold(node) ? node : NULL,
                                            .region = part},
                                  .purpose = g_strdup_printf("spill of %s", node->step),
                                  .times = 1,
                                  .spill = g_memdup2(&feed, sizeof feed)};
    if (planned->sweep.fold)
        span_planes(&planned->sweep.region, node);
    if (!add_sweep(self, planned, error))
        return false;
    planned->spill_bytes = feed.resident ? 0 : ht_spill_bytes(&feed, &part);
    g_hash_table_insert(self->stored, (void *)node, planned->spill);
    if (covers(&part, node))
        g_hash_table_insert(self->plan->stored, (void *)node, planned->spill);
    return true;
}

/* The goal's region, with all the bands of one of its nodes. */
static ht_region region_of(const ht_goal *goal, const ht_node *node)
{
    ht_region region = goal->region;
    region.start[HT_BAND] = 0;
    region.end[HT_BAND] = node->image.bands;
    return region;
}

static ht_planned_sweep *sweep_for(const planner *self, const ht_goal *goal)
{
    size_t bytes = goal->delivery_count * sizeof *goal->deliveries;
    ht_planned_sweep *planned = g_new(ht_planned_sweep, 1);
    *planned = (ht_planned_sweep){.sweep = {.graph = self->request->graph,
                                            .deliveries = g_memdup2(goal->deliveries, bytes),
                                            .delivery_count = goal->delivery_count,
                                            .region = region_of(goal, goal->deliveries[0].node)},
                                  .purpose = g_strdup(goal->purpose),
                                  .times = goal->times};
    return planned;
}

/* Whether the goal is a fold's result just as a spill would hold it, and nothing else needs that.
 * Under a ceiling the spill is kept, since two sweeps can each do with less memory than one. */
static bool can_spare_spill(const planner *self, const ht_goal *goal)
{
    const ht_plan_request *request = self->request;
    const ht_delivery *only = goal->deliveries;
    return request->is_final && !request->limits.memory && request->goal_count == 1 &&
           goal->delivery_count == 1 && ht_node_is_fold(only->node) &&
           !g_hash_table_contains(self->stored, only->node) &&
           only->type == ht_lossless_type(only->node) &&
           (only->blocking.planar || only->node->image.bands == 1);
}

/* Returns false, and changes nothing, unless one sweep can do it all. */
static bool add_fold_as_goal(planner *self, const ht_goal *goal)
{
    ht_planned_sweep *planned = sweep_for(self, goal);
    planned->sweep.fold = goal->deliveries->node;
    span_planes(&planned->sweep.region, planned->sweep.fold);
    const ht_node *cut = NULL;
    g_autoptr(GError) refusal = NULL;
    const bool fits = try_sweep(self, planned, &cut, &refusal) && !cut;
    if (fits)
        append_sweep(self, planned);
    else
        free_sweep(planned);
    self->least_memory = 0;
    return fits;
}

static bool add_goal(planner *self, const ht_goal *goal, GError **error)
{
    return (can_spare_spill(self, goal) && add_fold_as_goal(self, goal)) ||
           add_sweep(self, sweep_for(self, goal), error);
}

/* NULL if every goal is a whole image. */
static ht_region *find_windows(const ht_plan_request *request)
{
    g_autofree ht_region *windows = g_new0(ht_region, request->graph->nodes->len);
    bool is_whole = true;
    for (const ht_goal *goal = request->goals; goal < request->goals + request->goal_count; goal++)
        for (int i = 0; i < goal->delivery_count; i++) {
            const ht_node *node = goal->deliveries[i].node;
            ht_region region = region_of(goal, node);
            windows[node->index] = ht_region_hull(&windows[node->index], &region);
            is_whole &= covers(&region, node);
        }
    if (is_whole)
        return NULL;
    ht_windows_spread(request->graph, windows);
    return g_steal_pointer(&windows);
}

static bool add_all(planner *self, GError **error)
{
    const ht_plan_request *request = self->request;
    const GPtrArray *nodes = request->graph->nodes;
    for (guint i = 0; request->forced && i < nodes->len; i++)
        if (request->forced[i] && !g_hash_table_contains(self->stored, nodes->pdata[i]) &&
            !add_spill(self, nodes->pdata[i], error))
            return false;
    for (int i = 0; i < request->goal_count; i++)
        if (!add_goal(self, &request->goals[i], error))
            return false;
    return true;
}

bool ht_plan_needs_device(const ht_plan_request *request)
{
    for (const ht_goal *goal = request->goals; goal < request->goals + request->goal_count; goal++)
        for (int i = 0; i < goal->delivery_count; i++) {
            const ht_feed *feed = goal->deliveries[i].node->feed;
            if (!feed || feed->type != goal->deliveries[i].type)
                return true;
        }
    return false;
}

static ht_plan *make_plan(const ht_plan_request *request, int64_t *least_memory, GError **error)
{
    g_autoptr(ht_plan) plan = g_new(ht_plan, 1);
    *plan = (ht_plan){.sweeps = g_ptr_array_new_with_free_func(free_sweep),
                      .stored = copy_table(request->stored)};
    g_autoptr(GHashTable) stored = copy_table(request->stored);
    g_autofree ht_region *windows = find_windows(request);
    planner self = {request, plan, stored, .windows = windows};
    if (add_all(&self, error)) {
        ht_plan_end_spills(plan, request->graph);
        return g_steal_pointer(&plan);
    }
    *least_memory = self.least_memory;
    return NULL;
}

/* ---- Budgets that fit, but only just ---- */

typedef struct appraisal {
    double cost;
    int64_t host_bytes;
    int workers;
} appraisal;

static appraisal appraise(const ht_plan *plan)
{
    appraisal sum = {.cost = START_COST};
    for (guint i = 0; i < plan->sweeps->len; i++) {
        const ht_planned_sweep *planned = plan->sweeps->pdata[i];
        sum.cost += planned->tiling.cost * planned->times;
        sum.host_bytes = MAX(sum.host_bytes, planned->tiling.host_bytes);
        sum.workers = MAX(sum.workers, planned->tiling.workers);
    }
    return sum;
}

/* Compares the plan with one that has no ceiling. That one gets hardly more workers, since a budget
 * that is sound on a laptop must not be refused for leaving a server's cores idle. */
static bool is_starved(const ht_plan *plan, const ht_plan_request *request)
{
    const ht_limits *limits = &request->limits;
    const appraisal tight = appraise(plan);
    if (!limits->memory || limits->tile[HT_X] || tight.cost <= MOST_SLOWDOWN * START_COST)
        return false;
    ht_plan_request unbounded = *request;
    unbounded.limits.memory = 0;
    unbounded.limits.threads = MIN(ht_limits_workers(limits), MAX(tight.workers, 2));
    g_autoptr(GError) refusal = NULL;
    int64_t least_memory;
    g_autoptr(ht_plan) other = make_plan(&unbounded, &least_memory, &refusal);
    const appraisal ample = other ? appraise(other) : tight;
    return ample.host_bytes + limits->reserved > limits->memory &&
           tight.cost > MOST_SLOWDOWN * ample.cost;
}

ht_plan *ht_plan_new(const ht_plan_request *request, int64_t *least_memory, GError **error)
{
    g_autoptr(ht_plan) plan = make_plan(request, least_memory, error);
    if (!plan || !is_starved(plan, request))
        return g_steal_pointer(&plan);
    *least_memory = request->limits.memory + request->limits.memory / 8;
    ht_fail(error, HT_REFUSED, "the job would be many times slower within the `memory` option");
    return NULL;
}

void ht_plan_free(ht_plan *plan)
{
    g_ptr_array_unref(plan->sweeps);
    g_hash_table_unref(plan->stored);
    g_free(plan);
}
