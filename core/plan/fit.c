/* Small tiles with large halos do the same work many times over. The remedies are tried in order:
 * a spill that halves the halos, then more memory if the user set no ceiling, then a refusal. */
#include "plan/fit.h"

#include <inttypes.h>
#include <math.h>

#include "plan/cut.h"
#include "plan/tiles/order.h"

/* Halos may multiply the work by this much before a sweep is cut, or given more than the default
 * memory. An image of few tiles is not worth either. */
#define OVERHEAD_WORTH_A_CUT 2
#define OVERHEAD_WORTH_MEMORY 4
#define FEW_TILES 16
/* Where passes wrap, few tiles can be much work. This is about a second, in the unit of tiling.c.
 */
#define MUCH_WORK 3e9
#define NOTABLE_WORK 2e8
#define SPILL_COST 8.0 /* for each sample, written and read back, on several cores */

static bool is_wasteful(const ht_planned_sweep *planned, double overhead)
{
    const ht_tiling *tiling = &planned->tiling;
    ht_tile_order order = ht_tile_order_of(&planned->sweep, tiling, &planned->sweep.region);
    return tiling->overhead > overhead && !planned->budget.tile[HT_X] &&
           (order.total > FEW_TILES || (tiling->wraps && tiling->cost > MUCH_WORK));
}

/* A few large tiles, or one alone, can waste more than a spill costs: in halos, or in idle cores.
 */
static bool is_worth_halving(const ht_planned_sweep *planned)
{
    const ht_tiling *tiling = &planned->tiling;
    const ht_style *style = &planned->schedules[0][HT_GENERAL]->style;
    double idling = style->profile->gpu ? 1 : (double)planned->budget.workers / tiling->workers;
    double wasted = tiling->cost * (1 - 1 / (tiling->overhead * idling));
    double spilling = SPILL_COST * (double)ht_region_samples(&planned->sweep.region);
    return !planned->budget.tile[HT_X] && wasted > fmax(NOTABLE_WORK, tiling->cost / 4) &&
           wasted > 4 * spilling;
}

/* What to spill first, if the tiling is a poor one or does not fit. */
static const ht_node *choose_cut(const ht_planned_sweep *planned, bool fits)
{
    const ht_sweep *sweep = &planned->sweep;
    const ht_tiling *tiling = &planned->tiling;
    if (fits && tiling->awkward)
        return ht_cut_at_feed(sweep, tiling->awkward);
    if (fits && !is_wasteful(planned, OVERHEAD_WORTH_A_CUT))
        return is_worth_halving(planned) ? ht_cut_halving(sweep, false) : NULL;
    const ht_node *cut = ht_cut_halving(sweep, false), *first = sweep->deliveries[0].node;
    if (!cut && (!fits || is_wasteful(planned, OVERHEAD_WORTH_MEMORY)))
        cut = ht_cut_halving(sweep, true);
    /* Compressed strips of a wide output leave room for thin tiles only. */
    if (!cut && tiling->sink_bytes > planned->budget.host / 4 && !ht_sweep_feed(sweep, first))
        cut = first;
    return cut;
}

/* Explains why no tiling fits. The sweep has the one that needs least. */
static bool refuse(const ht_planned_sweep *planned, const ht_limits *limits, int64_t *least_memory,
                   GError **error)
{
    const char *device = limits->styles[0].profile->name;
    const ht_budget *budget = &planned->budget;
    const ht_tiling *least = &planned->tiling;
    if (!least->workers)
        return ht_fail(error, HT_REFUSED,
                       "even %s, with its halos, is past what %s allows in one buffer or image",
                       budget->tile[HT_X]
                           ? "one tile of the size that the `tile_width` option gives"
                           : "the smallest tile",
                       device);
    if (least->host_bytes <= budget->host)
        return ht_fail(error, HT_REFUSED,
                       "the job needs at least %" PRId64 "M on %s, and may use %" PRId64
                       "M; raise the `device_memory` option or use another device",
                       ht_ceil_div(least->device_bytes, 1 << 20), device, budget->device >> 20);
    *least_memory = least->host_bytes + limits->reserved;
    if (limits->memory)
        return ht_fail(error, HT_REFUSED,
                       "the job does not fit the `memory` option; it needs %" PRId64 "M or more",
                       ht_ceil_div(*least_memory, 1 << 20));
    return ht_fail(error, HT_REFUSED, "the job needs more memory than this machine can spare");
}

static bool check_precision(const ht_schedule *schedule, GError **error)
{
    const ht_profile *profile = schedule->style.profile;
    for (int i = 0; i < schedule->value_count && !profile->has_double; i++)
        if (schedule->values[i].node->precise && !schedule->values[i].node->feed)
            return ht_fail(error, HT_REFUSED,
                           "the work needs float64, which %s lacks; change the `device` option, or "
                           "set precision = single in [pipeline] to work in float32",
                           profile->name);
    return true;
}

bool ht_fit_sweep(ht_planned_sweep *planned, const ht_limits *limits, const ht_node **cut,
                  int64_t *least_memory, GError **error)
{
    for (int device = 0; device < planned->device_count; device++)
        if (!check_precision(planned->schedules[device][HT_GENERAL], error))
            return false;
    ht_budget *budget = &planned->budget;
    for (*budget = ht_limits_budget(limits);;
         budget->host = MIN(2 * budget->host, limits->machine_memory)) {
        bool fits =
            ht_tiling_choose(&planned->sweep, planned->schedules[0], budget, &planned->tiling);
        *cut = choose_cut(planned, fits);
        bool may_grow = !limits->memory && budget->host < limits->machine_memory;
        if (*cut || (fits && !(may_grow && is_wasteful(planned, OVERHEAD_WORTH_MEMORY))))
            return true;
        if (!may_grow)
            return refuse(planned, limits, least_memory, error);
    }
}
