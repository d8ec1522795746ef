/* Finds the devices of every OpenCL platform, and opens the chosen ones. */
#include "base/hash.h"
#include "base/lock.h"
#include "device/internal.h"
#include "device/pocl/division.h"
#include "device/settings.h"

enum { MAX_PLATFORMS = 32, MAX_PLATFORM_DEVICES = 64 };

static void device_free(void *pointer)
{
    ht_device *device = pointer;
    g_clear_pointer(&device->transforms, g_ptr_array_unref);
    g_hash_table_unref(device->programs);
    if (device->context)
        clReleaseContext(device->context);
    g_mutex_clear(&device->lock);
    g_mutex_clear(&device->starting);
    json_decref(device->answers);
    g_free(device->name);
    g_free(device->platform_name);
    g_free(device->platform_version);
    g_free(device->driver);
    g_free(device->version);
    g_free(device->flaw);
    g_free(device);
}

/* It takes over `answers`. */
static ht_device *device_new(cl_platform_id platform, cl_device_id id, int number, json_t *answers)
{
    ht_device *device = g_new0(ht_device, 1);
    device->platform = platform;
    device->id = id;
    device->number = number;
    device->answers = answers;
    g_mutex_init(&device->lock);
    g_mutex_init(&device->starting);
    device->programs = g_hash_table_new_full(ht_hash_long_text, g_str_equal, g_free,
                                             (GDestroyNotify)ht_program_free);
    return device;
}

/* A driver without its hardware, or a broken one, must not hide the others: it only leaves its
 * complaint in `trouble`. */
static void add_devices(GPtrArray *devices, cl_platform_id platform, GError **trouble)
{
    cl_device_id ids[MAX_PLATFORM_DEVICES];
    cl_uint count = 0;
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, G_N_ELEMENTS(ids), ids, &count) != CL_SUCCESS)
        return;
    for (size_t i = 0; i < MIN(count, G_N_ELEMENTS(ids)); i++) {
        ht_device *device = device_new(platform, ids[i], (int)devices->len, json_object());
        if (ht_device_describe(device, *trouble ? NULL : trouble) && device->usable)
            g_ptr_array_add(devices, device);
        else
            device_free(device);
    }
}

/* PoCL crashes if two threads start it at once, and meanwhile the environment is not the user's. */
static GMutex drivers_lock;
/* It also guards these. The key is that from before the drivers started, until it has been used. */
static bool drivers_have_started;
static char *machine_key;

GPtrArray *ht_devices_find(GError **error)
{
    if (!ht_drivers_claim(error))
        return NULL;
    HT_HOLD(&drivers_lock);
    G_GNUC_UNUSED g_autoptr(ht_driver_setup) setup = NULL;
    const bool is_first = !drivers_have_started;
    if (is_first) {
        drivers_have_started = true;
        machine_key = ht_machine_key();
        setup = ht_drivers_prepare();
        ht_divisions_suspend(true);
    }
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    if (clGetPlatformIDs(G_N_ELEMENTS(platforms), platforms, &count) != CL_SUCCESS)
        count = 0;
    g_autoptr(GPtrArray) devices = g_ptr_array_new_with_free_func(device_free);
    g_autoptr(GError) trouble = NULL;
    for (size_t i = 0; i < MIN(count, G_N_ELEMENTS(platforms)); i++)
        add_devices(devices, platforms[i], &trouble);
    if (is_first)
        ht_divisions_suspend(false);
    if (devices->len > 0)
        return g_steal_pointer(&devices);
    if (trouble)
        ht_fail(error, HT_FAILED, "%s", trouble->message);
    else if (count > 0)
        ht_fail(error, HT_FAILED,
                "no OpenCL driver offers a device; check your GPU's driver with clinfo, or install "
                "pocl-opencl-icd to run on the CPU (it needs to write to POCL_CACHE_DIR, or else "
                "to ~/.cache)");
    else
        ht_drivers_fail(error);
    return NULL;
}

/* Returns a list of the one device that an earlier run has remembered, or NULL. */
static GPtrArray *recall_devices(void)
{
    HT_HOLD(&drivers_lock);
    g_autofree char *key = drivers_have_started ? NULL : ht_machine_key();
    json_t *answers = key && ht_drivers_claim(NULL) ? ht_remembered_load(key) : NULL;
    if (!answers)
        return NULL;
    g_autoptr(GPtrArray) devices = g_ptr_array_new_with_free_func(device_free);
    ht_device *device = device_new(NULL, NULL, 0, answers);
    g_ptr_array_add(devices, device);
    return ht_device_describe(device, NULL) && device->is_direct &&
                   ht_device_find_image_types(device, NULL)
               ? g_steal_pointer(&devices)
               : NULL;
}

void ht_devices_remember(const GPtrArray *devices)
{
    HT_HOLD(&drivers_lock);
    if (machine_key)
        ht_remembered_store(machine_key, devices);
    g_clear_pointer(&machine_key, g_free);
}

/* Starts the driver of a device that was recalled. */
static bool find_again(ht_device *device, GError **error)
{
    g_autoptr(GPtrArray) devices = ht_devices_find(error);
    if (!devices)
        return false;
    g_autofree char *known = ht_device_key(device, "", "");
    for (guint i = 0; i < devices->len; i++) {
        const ht_device *found = devices->pdata[i];
        g_autofree char *key = ht_device_key(found, "", "");
        if (g_str_equal(key, known)) {
            device->platform = found->platform;
            device->id = found->id;
            return true;
        }
    }
    ht_devices_remember(devices);
    return ht_fail(error, HT_FAILED, "the driver of the device '%s' has just changed; run again",
                   device->name);
}

bool ht_device_start(ht_device *device, GError **error)
{
    HT_HOLD(&device->starting);
    if (device->context)
        return true;
    const bool was_recalled = !device->id;
    if (was_recalled && !find_again(device, error))
        return false;
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                          (cl_context_properties)device->platform, 0};
    cl_int status = CL_SUCCESS;
    device->context = clCreateContext(properties, 1, &device->id, NULL, NULL, &status);
    return ht_device_check(device, status, "start", error) &&
           (was_recalled || ht_device_find_image_types(device, error));
}

/* Sets *chosen as ht_devices_choose does. Any trouble with a recalled device is left for the driver
 * to confirm. */
static GPtrArray *find_and_choose(const char *choice, bool **chosen, GError **error)
{
    g_autoptr(GPtrArray) recalled = recall_devices();
    if (recalled && (*chosen = ht_devices_choose(recalled, choice, NULL)))
        return g_steal_pointer(&recalled);
    g_autoptr(GPtrArray) devices = ht_devices_find(error);
    if (!devices || !(*chosen = ht_devices_choose(devices, choice, error)))
        return NULL;
    for (guint i = 0; i < devices->len; i++)
        if ((*chosen)[i] && !ht_device_start(devices->pdata[i], error))
            return NULL;
    ht_devices_remember(devices);
    return g_steal_pointer(&devices);
}

GPtrArray *ht_devices_open(const char *choice, const ht_log *log, GError **error)
{
    g_autofree bool *chosen = NULL;
    g_autoptr(GPtrArray) devices = find_and_choose(choice, &chosen, error);
    if (!devices)
        return NULL;
    for (guint i = devices->len; i-- > 0;) {
        const char *flaw = ((ht_device *)devices->pdata[i])->flaw;
        if (flaw)
            ht_say(log, HT_DETAIL, "%s", flaw);
        if (!chosen[i])
            g_ptr_array_remove_index(devices, i);
    }
    for (guint i = 0; i < devices->len; i++) {
        ht_device *device = devices->pdata[i];
        g_autoptr(GError) fault = NULL;
        device->log = *log;
        if (!ht_settings_load(&device->profile, &fault))
            ht_say(log, HT_WARNING, "%s; the stored settings are not used", fault->message);
        ht_say(log, HT_DETAIL, "device %d: %s (%s)", device->number, device->name,
               device->platform_name);
    }
    return g_steal_pointer(&devices);
}

const ht_profile *ht_device_profile(const ht_device *device)
{
    return &device->profile;
}
