/* Opens the devices when a job first needs them, and keeps the pool of idle workspaces. */
#include "exec/engine.h"

#include "base/lock.h"
#include "base/machine.h"

struct ht_engine {
    ht_engine *whole; /* itself, unless it is a lease */
    ht_lease *lease;
    ht_context_options options;
    const ht_log *log;
    ht_trace *trace;
    GMutex lock;
    ht_device_list list; /* empty until a job needs a device */

    /* Only the whole engine has these. */
    GPtrArray *devices;
    GPtrArray *idle_workspaces;
};

ht_engine *ht_engine_new(const ht_context_options *options, const ht_log *log, ht_trace *trace)
{
    ht_engine *engine = g_new(ht_engine, 1);
    *engine = (ht_engine){.whole = engine,
                          .options = *options,
                          .log = log,
                          .trace = trace,
                          .idle_workspaces =
                              g_ptr_array_new_with_free_func((GDestroyNotify)ht_workspace_free)};
    engine->options.device = g_strdup(options->device);
    engine->options.tmp_dir = g_strdup(options->tmp_dir);
    engine->options.plugin_dirs = NULL;
    engine->options.trace = NULL;
    g_mutex_init(&engine->lock);
    return engine;
}

ht_engine *ht_engine_lease(ht_engine *whole, ht_lease *lease)
{
    ht_engine *engine = g_new(ht_engine, 1);
    *engine = (ht_engine){.whole = whole,
                          .lease = lease,
                          .options = whole->options,
                          .log = lease->log,
                          .trace = whole->trace};
    engine->options.device_memory = lease->device_memory;
    g_mutex_init(&engine->lock);
    return engine;
}

static void free_whole(ht_engine *engine)
{
    g_ptr_array_unref(engine->idle_workspaces);
    g_clear_pointer(&engine->devices, g_ptr_array_unref);
    g_clear_pointer(&engine->trace, ht_trace_free);
    g_free((char *)engine->options.device);
    g_free((char *)engine->options.tmp_dir);
}

void ht_engine_free(ht_engine *engine)
{
    if (!engine->lease)
        free_whole(engine);
    g_free(engine->list.devices);
    g_free(engine->list.styles);
    g_mutex_clear(&engine->lock);
    g_free(engine);
}

const ht_context_options *ht_engine_options(const ht_engine *engine)
{
    return &engine->options;
}

const ht_log *ht_engine_log(const ht_engine *engine)
{
    return engine->log;
}

ht_trace *ht_engine_trace(const ht_engine *engine)
{
    return engine->trace;
}

ht_limits ht_engine_limits(const ht_engine *engine)
{
    const ht_context_options *options = &engine->options;
    return (ht_limits){.processors = ht_machine_processors(),
                       .threads = options->threads,
                       .memory = options->memory,
                       .device_memory = options->device_memory,
                       .machine_memory = ht_machine_allowance()->pixel_memory,
                       .tile = {options->tile_width, options->tile_height}};
}

/* ---- Devices ---- */

static bool choose_style(const ht_profile *profile, ht_storage storage, ht_style *style,
                         GError **error)
{
    if (storage == HT_STORAGE_IMAGES && !ht_profile_has_images(profile))
        return ht_fail(error, HT_REFUSED,
                       "%s has no images of one channel; set the `storage` option to buffers",
                       profile->name);
    bool images = storage == HT_STORAGE_AUTO ? ht_profile_wants_images(profile)
                                             : storage == HT_STORAGE_IMAGES;
    *style =
        (ht_style){profile, images, !images && !profile->gpu, images ? 0 : profile->vector_bytes};
    return true;
}

static bool open_devices(ht_engine *whole, GError **error)
{
    double start = ht_now();
    g_autoptr(GPtrArray) devices = ht_devices_open(whole->options.device, whole->log, error);
    if (!devices)
        return false;
    ht_trace_span(whole->trace, false, "start", "open devices", start, ht_now());
    g_autofree ht_style *styles = g_new(ht_style, devices->len);
    for (guint i = 0; i < devices->len; i++) {
        if (!choose_style(ht_device_profile(devices->pdata[i]), whole->options.storage, &styles[i],
                          error))
            return false;
        ht_device_set_trace(devices->pdata[i], whole->trace);
    }
    whole->list = (ht_device_list){(int)devices->len,
                                   g_memdup2(devices->pdata, devices->len * sizeof(void *)),
                                   g_steal_pointer(&styles)};
    whole->devices = g_steal_pointer(&devices);
    return true;
}

static const ht_device_list *all_devices(ht_engine *whole, GError **error)
{
    HT_HOLD(&whole->lock);
    return whole->list.count || open_devices(whole, error) ? &whole->list : NULL;
}

/* Devices past the 64th have the last bit in common, and so are lost together. */
static uint64_t bit_of(guint index)
{
    return 1ULL << MIN(index, 63);
}

/* Lists the devices that the lease may use, starting with the one whose turn it is. */
static bool lease_devices(ht_engine *engine, const ht_device_list *all, GError **error)
{
    g_autofree int *left = g_new(int, all->count);
    int count = 0;
    for (int i = 0; i < all->count; i++)
        if (!(engine->lease->lost & bit_of(i)))
            left[count++] = i;
    if (!count)
        return ht_fail(error, HT_FAILED, "every device has failed; change the `device` option");
    engine->list = (ht_device_list){count, g_new(ht_device *, count), g_new(ht_style, count)};
    for (int i = 0; i < count; i++) {
        int from = left[(i + engine->lease->turn) % count];
        engine->list.devices[i] = all->devices[from];
        engine->list.styles[i] = all->styles[from];
    }
    return true;
}

const ht_device_list *ht_engine_devices(ht_engine *engine, GError **error)
{
    if (!engine->lease)
        return all_devices(engine, error);
    HT_HOLD(&engine->lock);
    const ht_device_list *all = engine->list.count ? NULL : all_devices(engine->whole, error);
    if (all)
        lease_devices(engine, all, error);
    engine->lease->no_device = !engine->list.count;
    return engine->list.count ? &engine->list : NULL;
}

void ht_engine_blame(ht_engine *engine, const ht_device *device, const GError *cause)
{
    guint index = 0;
    if (!engine->lease || !device || !g_ptr_array_find(engine->whole->devices, device, &index))
        return;
    HT_HOLD(&engine->lock);
    if (cause->code == HT_REFUSED)
        engine->lease->refused = true;
    else
        engine->lease->failed |= bit_of(index);
}

int ht_engine_workers(ht_engine *engine)
{
    ht_engine *whole = engine->whole;
    ht_limits limits = ht_engine_limits(whole);
    HT_HOLD(&whole->lock);
    limits.styles = whole->list.styles;
    limits.device_count = whole->list.count;
    return ht_limits_workers(&limits);
}

uint64_t ht_engine_device_set(ht_engine *engine)
{
    ht_engine *whole = engine->whole;
    uint64_t set = 0;
    HT_HOLD(&whole->lock);
    for (int i = 0; i < whole->list.count; i++)
        set |= bit_of(i);
    return set;
}

bool ht_engine_device_responds(ht_engine *engine, int bit)
{
    return ht_device_responds(engine->whole->devices->pdata[bit]);
}

bool ht_engine_set_profile(ht_engine *engine, const ht_profile *profile, GError **error)
{
    return choose_style(profile, engine->options.storage, &engine->list.styles[0], error);
}

/* ---- Workspaces ---- */

/* Drops the workspaces that have been idle longest, until the rest take `most` bytes at most. */
static void trim_idle_workspaces(GPtrArray *workspaces, int64_t most)
{
    guint dropped = workspaces->len;
    while (dropped > 0 && (most -= ht_workspace_bytes(workspaces->pdata[dropped - 1])) >= 0)
        dropped--;
    g_ptr_array_remove_range(workspaces, 0, dropped);
}

static ht_workspace *take_idle_workspace(ht_engine *engine, const ht_device *device,
                                         ht_layout *const layouts[HT_VARIANTS], int64_t spare,
                                         int workers)
{
    const ht_lease *lease = engine->lease ? engine->lease : &(ht_lease){0};
    GPtrArray *workspaces = engine->whole->idle_workspaces;
    HT_HOLD(&engine->whole->lock);
    int64_t least = (lease->idle_bytes ? lease->excess_bytes : spare) + 1;
    guint best = workspaces->len;
    for (guint i = workspaces->len; least > 0 && i-- > 0;) {
        int64_t excess = ht_workspace_excess(workspaces->pdata[i], device, layouts);
        if (excess < least) {
            least = excess;
            best = i;
        }
    }
    ht_workspace *found = best < workspaces->len ? g_ptr_array_steal_index(workspaces, best) : NULL;
    if (!found)
        trim_idle_workspaces(workspaces, lease->idle_bytes);
    else if (!lease->idle_bytes && least > 0)
        trim_idle_workspaces(workspaces, (workers - 1) * ht_workspace_bytes(found));
    return found;
}

static void drop_idle_workspaces(ht_engine *whole)
{
    HT_HOLD(&whole->lock);
    trim_idle_workspaces(whole->idle_workspaces, 0);
}

ht_workspace *ht_engine_take_workspace(ht_engine *engine, ht_device *device,
                                       ht_layout *const layouts[HT_VARIANTS], int64_t spare,
                                       int workers, GError **error)
{
    ht_workspace *workspace = take_idle_workspace(engine, device, layouts, spare, workers);
    if (!workspace)
        workspace = ht_workspace_new(device, layouts, error);
    if (!workspace)
        drop_idle_workspaces(engine->whole);
    return workspace;
}

void ht_engine_return_workspace(ht_engine *engine, ht_workspace *workspace)
{
    HT_HOLD(&engine->whole->lock);
    g_ptr_array_add(engine->whole->idle_workspaces, workspace);
}
