#include "sweep/kit.h"

#include <inttypes.h>

#include "base/likeness.h"
#include "base/lock.h"
#include "codegen/stage.h"

static bool can_be_clean(const ht_sweep *sweep, const ht_schedule *schedule)
{
    /* A partial result is stored with its weights, which only the general variant makes. */
    if (sweep->deliveries[0].node->pass.flags & HT_PARTIAL)
        return false;
    for (guint i = 0; i < schedule->leaves->len && schedule->stage_count; i++)
        if (ht_feed_is_suspect(((const ht_value *)schedule->leaves->pdata[i])->node->feed))
            return true;
    return false;
}

static GArray *likeness_of(const ht_sweep *sweep)
{
    GArray *likeness = ht_likeness_new();
    for (int i = 0; i < sweep->delivery_count; i++) {
        const ht_delivery *of = &sweep->deliveries[i];
        HT_LIKENESS_ADD(likeness, sweep->stores, of->node->index, of->type,
                        (double)of->sink->column_bytes);
        ht_likeness_add_blocking(likeness, &of->sink->blocking);
    }
    return likeness;
}

ht_kit *ht_kit_new(const ht_sweep *sweep, const ht_unit *unit)
{
    ht_kit *kit = g_new0(ht_kit, 1);
    kit->unit = *unit;
    kit->likeness = likeness_of(sweep);
    kit->schedules[HT_GENERAL] = ht_schedule_new(sweep, &unit->style, false);
    if (can_be_clean(sweep, kit->schedules[HT_GENERAL]))
        kit->schedules[HT_CLEAN] = ht_schedule_new(sweep, &unit->style, true);
    for (int variant = 0; variant < HT_VARIANTS; variant++)
        g_mutex_init(&kit->locks[variant]);
    return kit;
}

void ht_kit_free(ht_kit *kit)
{
    for (int variant = 0; variant < HT_VARIANTS; variant++) {
        ht_build *build = &kit->builds[variant];
        g_clear_pointer(&build->constants, ht_constants_free);
        g_clear_error(&build->error);
        ht_tables_clear(&build->tables);
        ht_code_clear(&build->code);
        ht_schedule_free(kit->schedules[variant]);
        g_mutex_clear(&kit->locks[variant]);
    }
    g_array_unref(kit->likeness);
    g_free(kit);
}

void ht_kit_store(const ht_kit *kit)
{
    for (int variant = 0; variant < HT_VARIANTS; variant++)
        if (kit->builds[variant].constants)
            ht_program_store(kit->builds[variant].program);
}

bool ht_kit_serves(const ht_kit *kit, const ht_sweep *sweep, const ht_unit *unit)
{
    g_autoptr(GArray) likeness = likeness_of(sweep);
    return kit->unit.device == unit->device && ht_likeness_equal(kit->likeness, likeness);
}

bool ht_kit_tiling(ht_kit *kit, const ht_sweep *sweep, const ht_budget *budget, ht_tiling *tiling)
{
    if (!ht_budget_equal(&kit->budget, budget))
        kit->fits = ht_tiling_choose(sweep, kit->schedules, budget, &kit->tiling);
    kit->budget = *budget;
    *tiling = kit->tiling;
    return kit->fits;
}

ht_kernel *ht_kit_kernel(const ht_build *build, const ht_schedule *schedule, const ht_stage *stage,
                         ht_queue *queue, GError **error)
{
    char name[32] = HT_RUN_KERNEL;
    if (!schedule->style.serial || ht_stage_pass(stage)->kind == HT_RAW)
        g_snprintf(name, sizeof name, HT_STAGE_KERNEL,
                   build->code.stage_codes[stage - schedule->stages]);
    return ht_queue_kernel(queue, build->program, name, error);
}

/* Lowers the build's group limit to what its raw kernels allow. */
static bool check_raw_stages(ht_build *build, const ht_schedule *schedule, ht_queue *queue,
                             GError **error)
{
    const ht_profile *profile = schedule->style.profile;
    int limit = build->group_limit;
    for (int i = 0; i < schedule->stage_count; i++) {
        const ht_stage *stage = &schedule->stages[i];
        if (ht_stage_pass(stage)->kind != HT_RAW)
            continue;
        ht_kernel *kernel = ht_kit_kernel(build, schedule, stage, queue, error);
        if (!kernel)
            return false;
        const ht_kernel_limits *limits = ht_kernel_get_limits(kernel);
        if (limits->local_bytes > profile->local_memory)
            return ht_fail(error, HT_REFUSED,
                           "step %s needs %" PRId64 " bytes of local memory, and %s has %" PRId64
                           "; try a smaller radius or another device",
                           stage->head->node->step, limits->local_bytes, profile->name,
                           profile->local_memory);
        ht_size group = ht_raw_group(stage, limit);
        if (group.x * group.y > limits->max_group)
            build->group_limit = MIN(build->group_limit, MAX(limits->max_group, 1));
    }
    return true;
}

static bool build_program(ht_build *build, const ht_schedule *schedule, ht_device *device,
                          ht_queue *queue, GError **error)
{
    build->group_limit = schedule->style.profile->max_group;
    for (int written_for = 0; written_for != build->group_limit;) {
        written_for = build->group_limit;
        ht_code_clear(&build->code);
        ht_code_write(&build->code, schedule, written_for);
        build->program = ht_device_program(device, build->code.source, error);
        if (!build->program || !check_raw_stages(build, schedule, queue, error))
            return false;
    }
    ht_tables_clear(&build->tables);
    ht_tables_pack(&build->tables, schedule);
    build->constants = ht_constants_new(device, build->tables.data, build->tables.bytes, error);
    g_clear_pointer(&build->tables.data, g_free);
    return build->constants != NULL;
}

const ht_build *ht_kit_build(ht_kit *kit, ht_variant variant, ht_queue *queue, GError **error)
{
    ht_build *build = &kit->builds[variant];
    HT_HOLD(&kit->locks[variant]);
    if (build->constants ||
        (!build->error &&
         build_program(build, kit->schedules[variant], kit->unit.device, queue, &build->error)))
        return build;
    g_propagate_error(error, g_error_copy(build->error));
    if (build->error->code == HT_NO_MEMORY)
        g_clear_error(&build->error);
    return NULL;
}
