#include "run/engine.h"

#include "base/lock.h"

struct ht_engine {
    ht_context_options options;
    const ht_log *log;
    ht_trace *trace;
    GMutex lock;
    GPtrArray *devices;
    GArray *units, *host;
    GPtrArray *idle_slots;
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
    engine->idle_slots = g_ptr_array_new_with_free_func((GDestroyNotify)ht_slot_free);
    return engine;
}

void ht_engine_free(ht_engine *engine)
{
    g_ptr_array_unref(engine->idle_slots);
    g_clear_pointer(&engine->units, g_array_unref);
    g_clear_pointer(&engine->devices, g_ptr_array_unref);
    g_clear_pointer(&engine->trace, ht_trace_free);
    g_array_unref(engine->host);
    g_mutex_clear(&engine->lock);
    g_free((char *)engine->options.device);
    g_free((char *)engine->options.tmp_dir);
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
    bool has_images = profile->image_types >> HT_FLOAT32 & 1;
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

const GArray *ht_engine_units(ht_engine *engine, bool computes, GError **error)
{
    if (!computes)
        return engine->host;
    HT_HOLD(&engine->lock);
    return engine->units || open_units(engine, error) ? engine->units : NULL;
}

static ht_slot *take_idle_slot(ht_engine *engine, const ht_device *device,
                               ht_layout *const layouts[HT_VARIANTS])
{
    HT_HOLD(&engine->lock);
    for (guint i = 0; i < engine->idle_slots->len; i++)
        if (ht_slot_suits(engine->idle_slots->pdata[i], device, layouts))
            return g_ptr_array_steal_index_fast(engine->idle_slots, i);
    g_ptr_array_set_size(engine->idle_slots, 0);
    return NULL;
}

ht_slot *ht_engine_take_slot(ht_engine *engine, ht_device *device,
                             ht_layout *const layouts[HT_VARIANTS], GError **error)
{
    ht_slot *slot = take_idle_slot(engine, device, layouts);
    return slot ? slot : ht_slot_new(device, layouts, error);
}

void ht_engine_return_slot(ht_engine *engine, ht_slot *slot)
{
    HT_HOLD(&engine->lock);
    g_ptr_array_add(engine->idle_slots, slot);
}
