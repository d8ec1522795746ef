#include "exec/engine.h"

#include "base/lock.h"
#include "base/machine.h"

/* A share has only `options`, `log`, `trace`, `lock` and `units` of its own. */
struct ht_engine {
    ht_engine *whole; /* itself, unless it is a share */
    ht_share *share;
    ht_context_options options;
    const ht_log *log;
    ht_trace *trace;
    GMutex lock;
    GPtrArray *devices;
    GArray *units, *host;
    GPtrArray *idle_workspaces;
};

static const ht_profile host_profile = {.name = "none",
                                        .vendor = "other",
                                        .has_double = true,
                                        .memory = INT64_MAX / 2,
                                        .max_allocation = INT64_MAX,
                                        .tile_bytes = 1 << 20};

ht_engine *ht_engine_new(const ht_context_options *options, const ht_log *log, ht_trace *trace)
{
    ht_engine *engine = g_new0(ht_engine, 1);
    engine->whole = engine;
    engine->options = *options;
    engine->options.device = g_strdup(options->device);
    engine->options.tmp_dir = g_strdup(options->tmp_dir);
    engine->options.plugin_dirs = NULL;
    engine->options.trace = NULL;
    engine->log = log;
    engine->trace = trace;
    g_mutex_init(&engine->lock);
    engine->host = g_array_new(FALSE, FALSE, sizeof(ht_unit));
    ht_unit host = {.style = {.profile = &host_profile, .serial = true}};
    g_array_append_val(engine->host, host);
    engine->idle_workspaces = g_ptr_array_new_with_free_func((GDestroyNotify)ht_workspace_free);
    return engine;
}

ht_engine *ht_engine_share(ht_engine *whole, ht_share *share)
{
    ht_engine *engine = g_new(ht_engine, 1);
    *engine = (ht_engine){.whole = whole,
                          .share = share,
                          .options = whole->options,
                          .log = share->log,
                          .trace = whole->trace};
    engine->options.device_memory = share->device_memory;
    g_mutex_init(&engine->lock);
    return engine;
}

static void free_whole(ht_engine *engine)
{
    g_ptr_array_unref(engine->idle_workspaces);
    g_clear_pointer(&engine->devices, g_ptr_array_unref);
    g_clear_pointer(&engine->trace, ht_trace_free);
    g_array_unref(engine->host);
    g_free((char *)engine->options.device);
    g_free((char *)engine->options.tmp_dir);
}

void ht_engine_free(ht_engine *engine)
{
    if (!engine->share)
        free_whole(engine);
    g_clear_pointer(&engine->units, g_array_unref);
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

static bool choose_style(const ht_profile *profile, ht_storage storage, ht_style *style,
                         GError **error)
{
    bool has_images = ht_profile_has_images(profile);
    if (storage == HT_STORAGE_IMAGES && !has_images)
        return ht_fail(error, HT_REFUSED, "%s has no images of one channel; use --storage buffers",
                       profile->name);
    bool images = storage == HT_STORAGE_AUTO ? profile->prefer_images && has_images
                                             : storage == HT_STORAGE_IMAGES;
    *style =
        (ht_style){profile, images, !images && !profile->gpu, images ? 0 : profile->vector_bytes};
    return true;
}

static bool open_units(ht_engine *engine, GError **error)
{
    double start = ht_now();
    g_autoptr(GPtrArray) devices = ht_devices_open(engine->options.device, engine->log, error);
    if (!devices)
        return false;
    ht_trace_span(engine->trace, false, "start", "open devices", start, ht_now());
    g_autoptr(GArray) units = g_array_new(FALSE, FALSE, sizeof(ht_unit));
    for (guint i = 0; i < devices->len; i++) {
        ht_unit unit = {.device = devices->pdata[i]};
        if (!choose_style(ht_device_profile(unit.device), engine->options.storage, &unit.style,
                          error))
            return false;
        ht_device_set_trace(unit.device, engine->trace);
        g_array_append_val(units, unit);
    }
    engine->devices = g_steal_pointer(&devices);
    engine->units = g_steal_pointer(&units);
    return true;
}

static const GArray *all_units(ht_engine *whole, GError **error)
{
    HT_HOLD(&whole->lock);
    return whole->units || open_units(whole, error) ? whole->units : NULL;
}

/* Devices past the 64th share the last bit, and so their fate. */
static uint64_t bit_of(guint index)
{
    return 1ULL << MIN(index, 63);
}

static GArray *units_left(const GArray *all, const ht_share *share, GError **error)
{
    g_autoptr(GArray) left = g_array_new(FALSE, FALSE, sizeof(ht_unit));
    for (guint i = 0; i < all->len; i++)
        if (!(share->lost & bit_of(i)))
            g_array_append_val(left, g_array_index(all, ht_unit, i));
    if (!left->len) {
        ht_fail(error, HT_FAILED, "every device has failed; try another --device");
        return NULL;
    }
    GArray *turned = g_array_new(FALSE, FALSE, sizeof(ht_unit));
    for (guint i = 0; i < left->len; i++)
        g_array_append_val(turned, g_array_index(left, ht_unit, (i + share->turn) % left->len));
    return turned;
}

const GArray *ht_engine_units(ht_engine *engine, bool computes, GError **error)
{
    if (!computes)
        return engine->whole->host;
    if (!engine->share)
        return all_units(engine, error);
    HT_HOLD(&engine->lock);
    const GArray *all = engine->units ? NULL : all_units(engine->whole, error);
    if (all)
        engine->units = units_left(all, engine->share, error);
    engine->share->no_device = !engine->units;
    return engine->units;
}

void ht_engine_blame(ht_engine *engine, const ht_unit *unit, const GError *cause)
{
    guint index = 0;
    if (!engine->share || !unit->device ||
        !g_ptr_array_find(engine->whole->devices, unit->device, &index))
        return;
    HT_HOLD(&engine->lock);
    if (cause->code == HT_REFUSED)
        engine->share->refused = true;
    else
        engine->share->failed |= bit_of(index);
}

int ht_engine_workers(ht_engine *engine)
{
    ht_engine *whole = engine->whole;
    int workers = ht_machine_processors();
    HT_HOLD(&whole->lock);
    for (guint i = 0; whole->units && i < whole->units->len; i++) {
        const ht_profile *profile = g_array_index(whole->units, ht_unit, i).style.profile;
        if (profile->one_thread)
            return 1;
        workers = MAX(workers, MAX((int)i + 1, profile->gpu ? HT_LEAST_GPU_WORKERS : 0));
    }
    return whole->options.threads ? whole->options.threads : workers;
}

uint64_t ht_engine_device_set(ht_engine *engine)
{
    ht_engine *whole = engine->whole;
    uint64_t set = 0;
    HT_HOLD(&whole->lock);
    for (guint i = 0; whole->units && i < whole->units->len; i++)
        set |= bit_of(i);
    return set;
}

bool ht_engine_device_responds(ht_engine *engine, int bit)
{
    return ht_device_responds(engine->whole->devices->pdata[bit]);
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

bool ht_engine_adopt(ht_engine *engine, const ht_profile *profile, GError **error)
{
    return choose_style(profile, engine->options.storage,
                        &g_array_index(engine->units, ht_unit, 0).style, error);
}

static ht_workspace *take_idle_workspace(ht_engine *engine, const ht_device *device,
                                         ht_layout *const layouts[HT_VARIANTS])
{
    const ht_share *share = engine->share ? engine->share : &(ht_share){0};
    GPtrArray *workspaces = engine->whole->idle_workspaces;
    HT_HOLD(&engine->whole->lock);
    int64_t least = share->excess_bytes + 1;
    guint best = workspaces->len;
    for (guint i = workspaces->len; least > 0 && i-- > 0;) {
        int64_t excess = ht_workspace_excess(workspaces->pdata[i], device, layouts);
        if (excess < least) {
            least = excess;
            best = i;
        }
    }
    if (best < workspaces->len)
        return g_ptr_array_steal_index(workspaces, best);
    trim_idle_workspaces(workspaces, share->idle_bytes);
    return NULL;
}

static void drop_idle_workspaces(ht_engine *whole)
{
    HT_HOLD(&whole->lock);
    trim_idle_workspaces(whole->idle_workspaces, 0);
}

ht_workspace *ht_engine_take_workspace(ht_engine *engine, ht_device *device,
                                       ht_layout *const layouts[HT_VARIANTS], GError **error)
{
    ht_workspace *workspace = take_idle_workspace(engine, device, layouts);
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
