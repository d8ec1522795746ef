/* Prepares for the OpenCL drivers to start. The loader and PoCL read their settings only from the
 * environment, once for the process. So the variables that the user has not set are set here, and
 * unset again when the drivers have started. */
#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

#include "base/machine.h"
#include "device/internal.h"

#define SYSTEM_VENDORS "/etc/OpenCL/vendors/"

static bool lists_drivers(const char *folder)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        if (g_str_has_suffix(name, ".icd"))
            return true;
    return false;
}

/* The libOpenCL that this process uses. */
static const char *loader_path(void)
{
    Dl_info loader;
    return dladdr((void *)clGetExtensionFunctionAddressForPlatform, &loader) ? loader.dli_fname
                                                                             : "libOpenCL";
}

/* conda's loader looks for drivers only within its own prefix, which seldom has any. */
static bool is_loader_blind(void)
{
    g_autofree char *folder = g_path_get_dirname(loader_path());
    g_autofree char *vendors = g_strconcat(folder, "/..", SYSTEM_VENDORS, NULL);
    bool is_systems = g_str_has_prefix(folder, "/usr/lib") || g_str_has_prefix(folder, "/lib");
    return !is_systems && !g_getenv("OPENCL_VENDOR_PATH") && !lists_drivers(vendors) &&
           lists_drivers(SYSTEM_VENDORS);
}

static void suggest(GPtrArray *set, const char *variable, const char *value)
{
    if (!g_getenv(variable) && g_setenv(variable, value, FALSE))
        g_ptr_array_add(set, (char *)variable);
}

GPtrArray *ht_drivers_prepare(void)
{
    static bool has_started;
    GPtrArray *set = g_ptr_array_new_with_free_func((GDestroyNotify)g_unsetenv);
    if (has_started)
        return set;
    has_started = true;
    if (is_loader_blind())
        suggest(set, "OCL_ICD_VENDORS", SYSTEM_VENDORS);
    /* PoCL starts a thread, with its own memory, for each of the machine's processors. */
    int processors = ht_machine_processors();
    if (processors < sysconf(_SC_NPROCESSORS_ONLN) && !g_getenv("POCL_MAX_PTHREAD_COUNT")) {
        g_autofree char *count = g_strdup_printf("%d", processors);
        suggest(set, "POCL_MAX_PTHREAD_COUNT", count);
        suggest(set, "POCL_CPU_MAX_CU_COUNT", count); /* its name from PoCL 4 on */
    }
    return set;
}

bool ht_drivers_fail(GError **error)
{
    const char *chosen = g_getenv("OCL_ICD_VENDORS");
    if (!lists_drivers(chosen ? chosen : SYSTEM_VENDORS))
        return ht_fail(error, HT_FAILED,
                       "no OpenCL driver was found in %s; %sinstall your GPU's, or PoCL to run on "
                       "the CPU (on Debian and Ubuntu: sudo apt install pocl-opencl-icd)",
                       chosen ? chosen : SYSTEM_VENDORS,
                       chosen ? "unset OCL_ICD_VENDORS, or " : "");
    return ht_fail(error, HT_FAILED,
                   "%s could load none of the OpenCL drivers that %s lists; take conda's or any "
                   "other foreign libraries off LD_LIBRARY_PATH, or install pocl-opencl-icd to run "
                   "on the CPU",
                   loader_path(), chosen ? chosen : SYSTEM_VENDORS);
}
