/* Writes a schedule's source, has the device build it, and uploads its tables. */
#include "exec/compiled.h"

#include <inttypes.h>

#include "base/lock.h"
#include "codegen/stage.h"

ht_compiled_plan *ht_compiled_plan_new(ht_plan *plan, const ht_device_list *devices)
{
    ht_compiled_plan *compiled = g_new(ht_compiled_plan, 1);
    *compiled = (ht_compiled_plan){plan, g_new(ht_compiled_sweep, plan->sweeps->len)};
    for (guint i = 0; i < plan->sweeps->len; i++) {
        const ht_planned_sweep *planned = plan->sweeps->pdata[i];
        ht_device_sweep *on = g_new0(ht_device_sweep, planned->device_count);
        compiled->sweeps[i] = (ht_compiled_sweep){planned, on};
        for (int device = 0; device < planned->device_count; device++) {
            on[device].device = planned->on_host ? NULL : devices->devices[device];
            on[device].schedules = planned->schedules[device];
            for (int variant = 0; variant < HT_VARIANTS; variant++)
                g_mutex_init(&on[device].locks[variant]);
        }
    }
    return compiled;
}

static void clear_builds(ht_device_sweep *on)
{
    for (int variant = 0; variant < HT_VARIANTS; variant++) {
        ht_build *build = &on->builds[variant];
        g_clear_pointer(&build->constants, ht_constants_free);
        g_clear_error(&build->error);
        ht_tables_clear(&build->tables);
        ht_code_clear(&build->code);
        g_mutex_clear(&on->locks[variant]);
    }
}

void ht_compiled_plan_free(ht_compiled_plan *compiled)
{
    for (guint i = 0; i < compiled->plan->sweeps->len; i++) {
        const ht_compiled_sweep *sweep = &compiled->sweeps[i];
        for (int device = 0; device < sweep->planned->device_count; device++)
            clear_builds(&sweep->on[device]);
        g_free(sweep->on);
    }
    ht_plan_free(compiled->plan);
    g_free(compiled->sweeps);
    g_free(compiled);
}

bool ht_compiled_plan_is_sound(const ht_compiled_plan *compiled)
{
    for (guint i = 0; i < compiled->plan->sweeps->len; i++)
        for (int device = 0; device < compiled->sweeps[i].planned->device_count; device++)
            if (compiled->sweeps[i].on[device].lost)
                return false;
    return true;
}

void ht_compiled_store(const ht_compiled_sweep *compiled)
{
    for (int device = 0; device < compiled->planned->device_count; device++)
        for (int variant = 0; variant < HT_VARIANTS; variant++) {
            const ht_build *build = &compiled->on[device].builds[variant];
            if (build->constants)
                ht_program_store(build->program);
            if (build->fourier)
                ht_program_store(build->fourier);
        }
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
        const ht_kernel_limits *limits = kernel ? ht_kernel_get_limits(kernel, error) : NULL;
        if (!limits)
            return false;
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

static ht_program *find_program(const ht_schedule *schedule, const char *source, ht_device *device,
                                GError **error)
{
    bool is_serial = schedule->style.serial;
    for (int i = 0; i < schedule->stage_count; i++)
        is_serial &= ht_stage_pass(&schedule->stages[i])->kind != HT_RAW;
    return is_serial ? ht_device_serial_program(device, source,
                                                (const char *[]){HT_RUN_KERNEL, NULL}, error)
                     : ht_device_program(device, source, error);
}

static bool build_program(ht_build *build, const ht_schedule *schedule, ht_device *device,
                          ht_queue *queue, GError **error)
{
    build->group_limit = schedule->style.profile->max_group;
    for (int written_for = 0; written_for != build->group_limit;) {
        written_for = build->group_limit;
        ht_code_clear(&build->code);
        ht_code_write(&build->code, schedule, written_for);
        build->program = find_program(schedule, build->code.source, device, error);
        if (!build->program || !check_raw_stages(build, schedule, queue, error))
            return false;
    }
    ht_tables_clear(&build->tables);
    ht_tables_pack(&build->tables, schedule);
    build->constants = ht_constants_new(device, build->tables.data, build->tables.bytes, error);
    g_clear_pointer(&build->tables.data, g_free);
    return build->constants != NULL;
}

const ht_build *ht_compiled_build(ht_device_sweep *on, ht_variant variant, ht_queue *queue,
                                  GError **error)
{
    ht_build *build = &on->builds[variant];
    HT_HOLD(&on->locks[variant]);
    if (build->constants || (!build->error && build_program(build, on->schedules[variant],
                                                            on->device, queue, &build->error)))
        return build;
    g_propagate_error(error, g_error_copy(build->error));
    if (build->error->code == HT_NO_MEMORY)
        g_clear_error(&build->error);
    return NULL;
}

static bool measure_kernels(ht_device_sweep *on, ht_queue *queue, ht_kernel_limits *most,
                            GError **error)
{
    ht_variant variant = ht_usual_variant(on->schedules);
    const ht_schedule *schedule = on->schedules[variant];
    const ht_build *build = ht_compiled_build(on, variant, queue, error);
    for (int i = 0; build && i < schedule->stage_count; i++) {
        ht_kernel *kernel = ht_compiled_kernel(build, schedule, &schedule->stages[i], queue, error);
        const ht_kernel_limits *own = kernel ? ht_kernel_get_limits(kernel, error) : NULL;
        if (!own)
            return false;
        most->local_bytes = MAX(most->local_bytes, own->local_bytes);
        most->private_bytes = MAX(most->private_bytes, own->private_bytes);
    }
    return build != NULL;
}

bool ht_compiled_kernel_memory(const ht_compiled_sweep *compiled, ht_kernel_limits *most,
                               GError **error)
{
    *most = (ht_kernel_limits){0};
    ht_queue *queue = ht_queue_new(compiled->on->device, error);
    bool measured = queue && measure_kernels(compiled->on, queue, most, error);
    g_clear_pointer(&queue, ht_queue_free);
    return measured;
}
