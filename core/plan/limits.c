/* Turns a job's limits into the budget of one sweep, with defaults where the user set none. */
#include "plan/limits.h"

enum { DEFAULT_MEMORY = 128 << 20, DEFAULT_MEMORY_PER_WORKER = 48 << 20 };

static const ht_profile host_profile = {.name = "none",
                                        .vendor = "other",
                                        .has_double = true,
                                        .memory = INT64_MAX / 2,
                                        .max_allocation = INT64_MAX,
                                        .tile_bytes = 1 << 20};
static const ht_style host_style = {.profile = &host_profile, .serial = true};

int ht_limits_workers(const ht_limits *limits)
{
    int workers = MAX(limits->processors, limits->device_count);
    for (int i = 0; i < limits->device_count; i++) {
        const ht_profile *profile = limits->styles[i].profile;
        if (profile->one_thread)
            return 1;
        if (profile->gpu)
            workers = MAX(workers, HT_LEAST_GPU_WORKERS);
    }
    return limits->threads ? limits->threads : workers;
}

ht_limits ht_limits_on_host(const ht_limits *limits)
{
    ht_limits on_host = *limits;
    on_host.styles = &host_style;
    on_host.device_count = 1;
    on_host.device_memory = 0;
    return on_host;
}

ht_budget ht_limits_budget(const ht_limits *limits)
{
    ht_budget budget = {.device = limits->device_memory ? limits->device_memory : INT64_MAX,
                        .workers = ht_limits_workers(limits),
                        .tile = {limits->tile[HT_X], limits->tile[HT_Y]},
                        .keep_workspaces = limits->keep_workspaces};
    /* A quarter of each device is left for the driver, and for whatever else uses it. */
    for (int i = 0; i < limits->device_count; i++)
        budget.device = MIN(budget.device, limits->styles[i].profile->memory / 4 * 3);
    int64_t usual = MAX(DEFAULT_MEMORY, (int64_t)DEFAULT_MEMORY_PER_WORKER * budget.workers);
    budget.host =
        limits->memory ? limits->memory - limits->reserved : MIN(usual, limits->machine_memory);
    return budget;
}

int64_t ht_limits_resident_bytes(const ht_limits *limits)
{
    /* A CPU's memory is the host's, which has its own ceiling. */
    const ht_budget budget = ht_limits_budget(limits);
    return (limits->styles->profile->gpu ? budget.device : MIN(budget.device, budget.host / 2)) /
           3 * 2;
}
