/* A forked process has a copy of the drivers' state but none of their threads, so its first kernel
 * would wait for ever. This file recognises such a process, so that it gets an error instead. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "device/internal.h"

/* Linux's PF_FORKNOEXEC, and the place of the flags among the fields that follow the command's name
 * in /proc/self/stat. */
enum { FORKED_WITHOUT_EXEC = 0x40, FLAGS_FIELD = 6 };

static _Atomic pid_t owner; /* 0, or the process that first called the drivers */

static bool refuse(GError **error)
{
    return ht_fail(
        error, HT_FAILED,
        "OpenCL cannot work in a process that was forked after OpenCL had started; start "
        "workers as new programs, as Python's multiprocessing does with the `spawn` "
        "method, or use threads");
}

bool ht_devices_check_process(GError **error)
{
    const pid_t first = owner;
    return !first || first == getpid() || refuse(error);
}

static char *process_file(pid_t process, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", (int)process, name);
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

static bool is_forked(void)
{
    g_autofree char *status = process_file(getpid(), "stat");
    const char *after_name = strrchr(status, ')');
    g_auto(GStrv) fields = g_strsplit(after_name ? after_name + strlen(") ") : "", " ", -1);
    return g_strv_length(fields) > FLAGS_FIELD &&
           strtoul(fields[FLAGS_FIELD], NULL, 10) & FORKED_WITHOUT_EXEC;
}

static bool has_pocl(pid_t process)
{
    g_autofree char *mappings = process_file(process, "maps");
    return strstr(mappings, "/libpocl") != NULL;
}

/* The parent may have started PoCL through another library, such as PyOpenCL. */
bool ht_drivers_claim(GError **error)
{
    if (!owner && is_forked() && has_pocl(getpid()) && has_pocl(getppid()))
        return refuse(error);
    pid_t none = 0;
    atomic_compare_exchange_strong(&owner, &none, getpid());
    return ht_devices_check_process(error);
}
