/* Prepares for the OpenCL drivers to start. The loader and PoCL read their settings only from the
 * environment, once for the process. So the variables are set here, and put back as they were when
 * the drivers have started. */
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

/* A loader that is not the system's, such as conda's, looks for drivers only within its own prefix.
 * Returns that folder, or NULL. */
static char *loaders_own_folder(void)
{
    g_autofree char *folder = g_path_get_dirname(loader_path());
    bool is_systems = g_str_has_prefix(folder, "/usr/lib") || g_str_has_prefix(folder, "/lib");
    return is_systems ? NULL : g_strconcat(folder, "/..", SYSTEM_VENDORS, NULL);
}

struct ht_driver_setup {
    GHashTable *before; /* from each variable that was set to its old value, or NULL */
    char *spare_folder;
};

static void set(ht_driver_setup *self, const char *variable, const char *value)
{
    g_hash_table_insert(self->before, (char *)variable, g_strdup(g_getenv(variable)));
    g_setenv(variable, value, TRUE);
}

static void suggest(ht_driver_setup *self, const char *variable, const char *value)
{
    if (!g_getenv(variable))
        set(self, variable, value);
}

/* The folder of drivers that the user has named, or else the loader's. The loader's own seldom has
 * any, and then it is the system's, which the loader has to be told: that sets *is_blind. */
static char *usual_vendors(bool *is_blind)
{
    const char *chosen = g_getenv("OCL_ICD_VENDORS");
    chosen = chosen ? chosen : g_getenv("OPENCL_VENDOR_PATH");
    g_autofree char *own = chosen ? NULL : loaders_own_folder();
    *is_blind = own && !lists_drivers(own);
    return g_strdup(chosen ? chosen : own && !*is_blind ? own : SYSTEM_VENDORS);
}

static void choose_vendors(ht_driver_setup *self)
{
    bool is_blind = false;
    g_autofree char *usual = usual_vendors(&is_blind);
    /* The variable may also name a single driver, which is then the only one wanted. */
    if (!g_str_has_suffix(usual, ".icd") &&
        !g_regex_match_simple("\\.so[.0-9]*$", usual, G_REGEX_RAW, 0))
        self->spare_folder = ht_spare_drivers_list(usual);
    if (self->spare_folder)
        set(self, "OCL_ICD_VENDORS", self->spare_folder);
    else if (is_blind && lists_drivers(SYSTEM_VENDORS))
        set(self, "OCL_ICD_VENDORS", SYSTEM_VENDORS);
}

char *ht_drivers_lone_library(void)
{
    bool is_blind = false;
    g_autofree char *usual = usual_vendors(&is_blind);
    g_autoptr(GPtrArray) libraries = ht_spare_drivers_libraries(usual);
    return libraries->len == 1 && !g_getenv("OCL_ICD_FILENAMES") ? g_strdup(libraries->pdata[0])
                                                                 : NULL;
}

ht_driver_setup *ht_drivers_prepare(void)
{
    ht_driver_setup *self = g_new(ht_driver_setup, 1);
    *self =
        (ht_driver_setup){.before = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free)};
    choose_vendors(self);
    /* PoCL starts a thread, with its own memory, for each of the machine's processors. */
    int processors = ht_machine_processors();
    if (processors < sysconf(_SC_NPROCESSORS_ONLN) && !g_getenv("POCL_MAX_PTHREAD_COUNT")) {
        g_autofree char *count = g_strdup_printf("%d", processors);
        suggest(self, "POCL_MAX_PTHREAD_COUNT", count);
        suggest(self, "POCL_CPU_MAX_CU_COUNT", count); /* its name from PoCL 4 on */
    }
    return self;
}

static void restore(void *variable, void *value, void *user G_GNUC_UNUSED)
{
    if (value)
        g_setenv(variable, value, TRUE);
    else
        g_unsetenv(variable);
}

void ht_drivers_restore(ht_driver_setup *setup)
{
    g_hash_table_foreach(setup->before, restore, NULL);
    g_hash_table_unref(setup->before);
    g_clear_pointer(&setup->spare_folder, ht_spare_drivers_unlist);
    g_free(setup);
}

bool ht_drivers_fail(GError **error)
{
    const char *chosen = g_getenv("OCL_ICD_VENDORS");
    if (!lists_drivers(chosen ? chosen : SYSTEM_VENDORS))
        return ht_fail(error, HT_FAILED,
                       "no OpenCL driver was found in %s; %sinstall your GPU's, or PoCL to run on "
                       "the CPU (on Debian and Ubuntu: sudo apt install pocl-opencl-icd%s)",
                       chosen ? chosen : SYSTEM_VENDORS, chosen ? "unset OCL_ICD_VENDORS, or " : "",
                       ht_spare_drivers_are_sought()
                           ? "; with conda: conda install -c conda-forge pocl; with pip: pip "
                             "install pocl-binary-distribution, which needs gcc and libc6-dev"
                           : "");
    return ht_fail(error, HT_FAILED,
                   "%s could load none of the OpenCL drivers that %s lists; take conda's or any "
                   "other foreign libraries off LD_LIBRARY_PATH, or install pocl-opencl-icd to run "
                   "on the CPU",
                   loader_path(), chosen ? chosen : SYSTEM_VENDORS);
}
