/* Describes every device as JSON, for `halotile devices`. This always asks the drivers. */
#include "base/type.h"
#include "device/internal.h"
#include "device/settings.h"

static json_t *report_images(const ht_profile *profile)
{
    json_t *types = json_array();
    for (ht_type type = HT_UINT8; type <= HT_FLOAT64; type++)
        if (profile->image_types & 1U << type)
            json_array_append_new(types, json_string(ht_facts(type)->name));
    return types;
}

static json_t *report_defines(const ht_profile *profile)
{
    json_t *defines = json_pack("[s]", profile->gpu ? "HT_GPU" : "HT_CPU");
    g_autofree char *vendor = g_ascii_strup(profile->vendor, -1);
    if (!g_str_equal(profile->vendor, "other"))
        json_array_append_new(defines, json_sprintf("HT_%s", vendor));
    return defines;
}

static json_t *report_device(const ht_device *device, bool chosen)
{
    const ht_profile *profile = &device->profile;
    json_t *report =
        json_pack("{si ss ss ss ss ss sb}", "number", device->number, "name", device->name, "kind",
                  profile->gpu ? "gpu" : "cpu", "vendor", profile->vendor, "platform",
                  device->platform_name, "driver", device->driver, "default", chosen);
    const struct {
        const char *key;
        json_t *value;
    } fields[] = {
        {"defines", report_defines(profile)},
        {"compute_units", json_integer(device->compute_units)},
        {"memory_bytes", json_integer(profile->memory)},
        {"max_allocation_bytes", json_integer(profile->max_allocation)},
        {"local_memory_bytes", json_integer(profile->local_memory)},
        {"max_group", json_integer(profile->max_group)},
        {"double", json_boolean(profile->has_double)},
        {"image_types", report_images(profile)},
        {"max_image_width", json_integer(profile->max_image_width)},
        {"max_image_height", json_integer(profile->max_image_height)},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        json_object_set_new(report, fields[i].key, fields[i].value);
    json_object_update_new(report, ht_settings_report(profile));
    return report;
}

/* A device that is busy, broken or flawed is still listed, with the reason. */
static json_t *report_started(ht_device *device, bool chosen)
{
    g_autoptr(GError) trouble = NULL;
    if (ht_device_start(device, &trouble) && ht_device_try(device, &trouble))
        ht_settings_load(&device->profile, &trouble);
    json_t *report = report_device(device, chosen);
    if (device->flaw || trouble)
        json_object_set_new(report, "error",
                            json_string(trouble ? trouble->message : device->flaw));
    return report;
}

json_t *ht_devices_report(const char *choice, GError **error)
{
    g_autoptr(GPtrArray) devices = ht_devices_find(error);
    if (!devices)
        return NULL;
    g_autoptr(GError) cause = NULL;
    g_autofree bool *chosen = ht_devices_choose(devices, choice, &cause);
    if (cause && cause->code == HT_REFUSED) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }
    json_t *list = json_array();
    for (guint i = 0; i < devices->len; i++)
        json_array_append_new(list, report_started(devices->pdata[i], chosen && chosen[i]));
    ht_devices_remember(devices);
    return list;
}
