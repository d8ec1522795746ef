/* Where PoCL is the only driver and the processor its only device, the cache on disk keeps that
 * device's description. A run whose kernels are cached then never starts the driver.
 *
 * The entry's key covers all that could lead the driver to another answer: the machine's boot, its
 * device files, its processors, the list of drivers and the variables that they read. */
#include <dlfcn.h>
#include <glib/gstdio.h>
#include <string.h>
#include <sys/resource.h>

#include "base/machine.h"
#include "device/cache.h"
#include "device/pocl/direct.h"

/* A text that changes when the file does. */
static char *stamp_of(const char *path)
{
    GStatBuf facts = {0};
    (void)g_stat(path, &facts);
    return g_strdup_printf("%ju %jd %jd.%ld", (uintmax_t)facts.st_ino, (intmax_t)facts.st_size,
                           (intmax_t)facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec);
}

static bool concerns_drivers(const char *variable)
{
    static const char *const prefixes[] = {
        "POCL_", "OCL_", "OPENCL_", "HWLOC_", "LD_", "ZE_", "HALOTILE_THROUGH_DRIVER="};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(variable, prefixes[i]))
            return true;
    return strstr(variable, "_VISIBLE_DEVICES=") != NULL;
}

char *ht_machine_key(void)
{
    g_autofree char *driver = ht_drivers_lone_library(), *boot = NULL;
    struct rlimit data = {0};
    if (!driver || !g_file_get_contents("/proc/sys/kernel/random/boot_id", &boot, NULL, NULL))
        return NULL;
    (void)getrlimit(RLIMIT_DATA, &data); /* PoCL takes it as the device's memory. */
    g_autofree char *files = stamp_of("/dev");
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s %s %d %ju", boot, files, ht_machine_processors(),
                    (uintmax_t)data.rlim_cur);
    g_auto(GStrv) variables = g_get_environ();
    for (char **variable = variables; *variable; variable++)
        if (concerns_drivers(*variable))
            g_string_append_printf(text, "\n%s", *variable);
    return ht_binary_key((const char *[]){"lone device", driver, text->str, NULL});
}

/* Every object of a driver starts with the address of a table in that driver's library. */
static const char *library_of(const ht_device *device)
{
    Dl_info library;
    return dladdr(*(void **)device->platform, &library) ? library.dli_fname : NULL;
}

void ht_remembered_store(const char *key, const GPtrArray *devices)
{
    const ht_device *device = devices->pdata[0];
    const char *library = devices->len == 1 && device->is_direct ? library_of(device) : NULL;
    g_autofree char *stamp = library ? stamp_of(library) : NULL;
    json_auto_t *entry =
        json_pack("{ss ss sO}", "library", library, "stamp", stamp, "answers", device->answers);
    g_autofree char *text = entry ? json_dumps(entry, 0) : NULL;
    if (text)
        ht_binary_store(key, text, strlen(text));
    else
        ht_binary_drop(key);
}

json_t *ht_remembered_load(const char *key)
{
    g_autoptr(GBytes) kept = ht_binary_load(key);
    json_auto_t *entry =
        kept ? json_loadb(g_bytes_get_data(kept, NULL), g_bytes_get_size(kept), 0, NULL) : NULL;
    const char *library = NULL, *stamp = NULL;
    json_t *answers = NULL;
    if (!entry || json_unpack(entry, "{ss ss so}", "library", &library, "stamp", &stamp, "answers",
                              &answers) != 0)
        return NULL;
    g_autofree char *current = stamp_of(library);
    return g_str_equal(stamp, current) ? json_incref(answers) : NULL;
}
