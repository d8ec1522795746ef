/* Reads the limits of Linux's control groups, of Slurm and of setrlimit, and takes the lowest. */
#include "base/machine.h"

#include <glib.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* The memory that an OpenCL driver takes while its compiler runs. */
#define DRIVER_BYTES (320.0 * (1 << 20))

/* Each is infinite until something limits it. */
typedef struct limits {
    double processors, memory;
} limits;

/* Parses the number that `text` starts with. NULL, "max", -1 and 0 all mean no limit. */
static double limit_in(const char *text)
{
    double number = text ? g_ascii_strtod(text, NULL) : 0;
    return number > 0 ? number : INFINITY;
}

/* ---- Control groups ---- */

static char *read_file(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : NULL;
}

static double read_limit(const char *folder, const char *name)
{
    g_autofree char *text = read_file(folder, name);
    return limit_in(text);
}

/* A group may run for `quota` microseconds in each `period`. */
static void apply_quota(limits *self, double quota, double period)
{
    if (isfinite(period))
        self->processors = fmin(self->processors, ceil(quota / period));
}

static void apply_group(limits *self, const char *folder, bool is_version_2)
{
    if (is_version_2) {
        g_autofree char *both = read_file(folder, "cpu.max");
        apply_quota(self, limit_in(both), limit_in(both ? strchr(both, ' ') : NULL));
        self->memory = fmin(self->memory, read_limit(folder, "memory.max"));
        self->memory = fmin(self->memory, read_limit(folder, "memory.high"));
    } else {
        apply_quota(self, read_limit(folder, "cpu.cfs_quota_us"),
                    read_limit(folder, "cpu.cfs_period_us"));
        self->memory = fmin(self->memory, read_limit(folder, "memory.limit_in_bytes"));
    }
}

static bool is_listed(const char *name, const char *list)
{
    g_auto(GStrv) names = g_strsplit(list, ",", -1);
    return g_strv_contains((const char *const *)names, name);
}

/* The process's group for `controller`, from lines of "NUMBER:CONTROLLERS:GROUP". The controller of
 * version 2 is "". */
static char *find_group(char **memberships, const char *controller)
{
    for (char **line = memberships; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, ":", 3);
        if (g_strv_length(fields) == 3 &&
            (g_str_equal(controller, fields[1]) || is_listed(controller, fields[1])))
            return g_strdup(fields[2]);
    }
    return NULL;
}

/* Applies the limits of `group` and of every group above it. A mount shows only the groups from
 * `root` down, and in a container `root` is often the process's own group. */
static void apply_ancestry(limits *self, const char *mount, const char *root, const char *group,
                           bool is_version_2)
{
    g_autofree char *below = g_strdup(g_str_has_prefix(group, root) ? group + strlen(root) : "");
    for (;;) {
        g_autofree char *folder = g_build_filename(mount, below, NULL);
        apply_group(self, folder, is_version_2);
        if (!*below)
            return;
        char *slash = strrchr(below, '/');
        *(slash ? slash : below) = '\0';
    }
}

/* `line` is "ID PARENT DEVICE ROOT MOUNT ... - TYPE SOURCE OPTIONS", from mountinfo. */
static void apply_mount(limits *self, const char *line, char **memberships)
{
    static const char *const controllers[] = {"", "cpu", "memory"};
    const char *type = strstr(line, " - cgroup");
    if (!type)
        return;
    g_auto(GStrv) fields = g_strsplit(line, " ", -1);
    guint count = g_strv_length(fields);
    bool is_version_2 = g_str_has_prefix(type, " - cgroup2 ");
    for (size_t i = 0; count > 4 && i < G_N_ELEMENTS(controllers); i++) {
        bool is_mounted = is_version_2 ? i == 0 : is_listed(controllers[i], fields[count - 1]);
        g_autofree char *group = is_mounted ? find_group(memberships, controllers[i]) : NULL;
        if (!group)
            continue;
        g_autofree char *root = g_strcompress(fields[3]), *mount = g_strcompress(fields[4]);
        apply_ancestry(self, mount, root, group, is_version_2);
    }
}

static char **own_lines(const char *name)
{
    g_autofree char *text = read_file("/proc/self", name);
    return g_strsplit(text ? text : "", "\n", -1);
}

static void apply_control_groups(limits *self)
{
    g_auto(GStrv) memberships = own_lines("cgroup");
    g_auto(GStrv) mounts = own_lines("mountinfo");
    for (char **line = mounts; *line; line++)
        apply_mount(self, *line, memberships);
}

/* ---- Slurm and the shell ---- */

static double variable(const char *name)
{
    return limit_in(g_getenv(name));
}

/* A site need not enforce these with control groups: Slurm may just kill a job that exceeds them.
 */
static void apply_slurm(limits *self)
{
    double on_node = variable("SLURM_CPUS_ON_NODE");
    double processors = isfinite(on_node) ? on_node : variable("SLURM_CPUS_PER_TASK");
    double megabytes =
        fmin(variable("SLURM_MEM_PER_NODE"),
             variable("SLURM_MEM_PER_CPU") * (isfinite(processors) ? processors : 1));
    self->processors = fmin(self->processors, on_node);
    self->memory = fmin(self->memory, megabytes * (1 << 20));
}

/* A Slurm job's script may use all the job's processors on its node. A task that srun starts may
 * use only its own. */
static double processors_of_task(void)
{
    bool is_script = g_getenv("SLURM_CPUS_ON_NODE") && !g_getenv("SLURM_STEP_ID");
    return is_script ? INFINITY : variable("SLURM_CPUS_PER_TASK");
}

static void apply_ulimit(limits *self, int resource)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        self->memory = fmin(self->memory, (double)limit.rlim_cur);
}

/* ---- All of them ---- */

static ht_allowance allowance;

static void read_allowance(void)
{
    limits all = {INT_MAX, INFINITY};
    apply_control_groups(&all);
    apply_slurm(&all);
    apply_ulimit(&all, RLIMIT_AS);
    apply_ulimit(&all, RLIMIT_DATA);
    double installed = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    double memory = fmin(all.memory, installed);
    allowance = (ht_allowance){.processors = (int)ceil(all.processors),
                               .pixel_memory =
                                   (int64_t)CLAMP(memory - DRIVER_BYTES, memory / 4, memory / 2),
                               .limits_memory = all.memory < installed};
}

const ht_allowance *ht_machine_allowance(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_allowance);
    return &allowance;
}

int ht_machine_processors(void)
{
    cpu_set_t own;
    /* It fails only with more processors than a mask holds. */
    int bound =
        sched_getaffinity(0, sizeof own, &own) == 0 ? CPU_COUNT(&own) : (int)g_get_num_processors();
    return (int)ceil(fmin(MIN(bound, ht_machine_allowance()->processors), processors_of_task()));
}
