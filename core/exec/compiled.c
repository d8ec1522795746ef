#include "exec/compiled.h"

#include <inttypes.h>

#include "base/cache_key.h"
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

static GArray *key_of(const ht_sweep *sweep)
{
    GArray *key = ht_cache_key_new();
    for (int i = 0; i < sweep->delivery_count; i++) {
        const ht_delivery *of = &sweep->deliveries[i];
        HT_CACHE_KEY_ADD(key, sweep->stores, of->node->index, of->type,
                         (double)of->sink->column_bytes);
        ht_cache_key_add_blocking(key, &of->sink->blocking);
    }
    return key;
}

ht_compiled *ht_compiled_new(const ht_sweep *sweep, const ht_unit *unit)
{
    ht_compiled *compiled = g_new0(ht_compiled, 1);
    compiled->unit = *unit;
    compiled->key = key_of(sweep);
    compiled->schedules[HT_GENERAL] = ht_schedule_new(sweep, &unit->style, false);
    if (can_be_clean(sweep, compiled->schedules[HT_GENERAL]))
        compiled->schedules[HT_CLEAN] = ht_schedule_new(sweep, &unit->style, true);
    for (int variant = 0; variant < HT_VARIANTS; variant++)
        g_mutex_init(&compiled->locks[variant]);
    return compiled;
}

void ht_compiled_free(ht_compiled *compiled)
{
    for (int variant = 0; variant < HT_VARIANTS; variant++) {
        ht_build *build = &compiled->builds[variant];
        g_clear_pointer(&build->constants, ht_constants_free);
        g_clear_error(&build->error);
        ht_tables_clear(&build->tables);
        ht_code_clear(&build->code);
        ht_schedule_free(compiled->schedules[variant]);
        g_mutex_clear(&compiled->locks[variant]);
    }
    g_array_unref(compiled->key);
    g_free(compiled);
}

void ht_compiled_store(const ht_compiled *compiled)
{
    for (int variant = 0; variant < HT_VARIANTS; variant++)
        if (compiled->builds[variant].constants)
            ht_program_store(compiled->builds[variant].program);
}

bool ht_compiled_serves(const ht_compiled *compiled, const ht_sweep *sweep, const ht_unit *unit)
{
    g_autoptr(GArray) key = key_of(sweep);
    return compiled->unit.device == unit->device && ht_cache_key_equal(compiled->key, key);
}

bool ht_compiled_tiling(ht_compiled *compiled, const ht_sweep *sweep, const ht_budget *budget,
                        ht_tiling *tiling)
{
    if (!ht_budget_equal(&compiled->budget, budget))
        compiled->fits = ht_tiling_choose(sweep, compiled->schedules, budget, &compiled->tiling);
    compiled->budget = *budget;
    *tiling = compiled->tiling;
    return compiled->fits;
}

ht_kernel *ht_compiled_kernel(const ht_build *build, const ht_schedule *schedule,
                              const ht_stage *stage, ht_queue *queue, GError **error)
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
        ht_kernel *kernel = ht_compiled_kernel(build, schedule, stage, queue, error);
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

const ht_build *ht_compiled_build(ht_compiled *compiled, ht_variant variant, ht_queue *queue,
                                  GError **error)
{
    ht_build *build = &compiled->builds[variant];
    HT_HOLD(&compiled->locks[variant]);
    if (build->constants ||
        (!build->error && build_program(build, compiled->schedules[variant], compiled->unit.device,
                                        queue, &build->error)))
        return build;
    g_propagate_error(error, g_error_copy(build->error));
    if (build->error->code == HT_NO_MEMORY)
        g_clear_error(&build->error);
    return NULL;
}
