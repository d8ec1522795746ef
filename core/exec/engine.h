/* The engine is what all the jobs of one context share: its options, its open devices, and the
 * workspaces that finished sweeps have left. It is safe on several threads at once. */
#ifndef HT_EXEC_ENGINE_H
#define HT_EXEC_ENGINE_H

#include "exec/workspace.h"
#include "plan/limits.h"

typedef struct ht_engine ht_engine;

/* Open devices, and how passes run on each. */
typedef struct ht_device_list {
    int count;
    ht_device **devices;
    ht_style *styles;
} ht_device_list;

/* Copies what it needs of `options`. `log` must outlive it. It takes over `trace`, which may be
 * NULL. It opens no device yet. */
ht_engine *ht_engine_new(const ht_context_options *options, const ht_log *log, ht_trace *trace);
void ht_engine_free(ht_engine *engine);

const ht_context_options *ht_engine_options(const ht_engine *engine);
const ht_log *ht_engine_log(const ht_engine *engine);
/* NULL unless one was asked for. */
ht_trace *ht_engine_trace(const ht_engine *engine);

/* The limits that its options and the machine set, with no devices in them. */
ht_limits ht_engine_limits(const ht_engine *engine);

/* The first call opens the devices. The list belongs to the engine. */
const ht_device_list *ht_engine_devices(ht_engine *engine, GError **error);

/* How many workers keep the machine, and the devices that are open so far, busy. */
int ht_engine_workers(ht_engine *engine);

/* Notes that a sweep had to give up on a device, which may be NULL. */
void ht_engine_blame(ht_engine *engine, const ht_device *device, const GError *cause);

/* For tuning, between jobs: the first device is to go by `profile`, which must outlive its use. */
bool ht_engine_set_profile(ht_engine *engine, const ht_profile *profile, GError **error);

/* A workspace is kept after a sweep for as long as the next sweep can use it. One that is up to
 * `spare` bytes too large will do for each of that sweep's `workers`, unless a lease says
 * otherwise. */
ht_workspace *ht_engine_take_workspace(ht_engine *engine, ht_device *device,
                                       ht_layout *const layouts[HT_VARIANTS], int64_t spare,
                                       int workers, GError **error);
void ht_engine_return_workspace(ht_engine *engine, ht_workspace *workspace);

/* ---- Leases: the engine as one of several jobs that run side by side sees it ---- */

/* A set of devices here has one bit for each device of the whole engine. */
typedef struct ht_lease {
    const ht_log *log;
    int turn; /* the job's first worker takes this device, counted among those that are left */
    int64_t device_memory;
    uint64_t lost; /* the devices to leave alone */
    /* So that unlike jobs need not allocate anew: the bytes of idle workspaces that may be kept,
     * and by how much a workspace may be larger than the job wants. */
    int64_t idle_bytes, excess_bytes;

    /* The job fills in the rest. */
    uint64_t failed; /* the devices that failed it */
    bool refused;    /* a device would not build its kernels */
    bool no_device;  /* none could be opened, or none is left */
} ht_lease;

/* An engine that uses the devices and workspaces of `whole`. Both arguments must outlive it. */
ht_engine *ht_engine_lease(ht_engine *whole, ht_lease *lease);

/* The set of the devices that are open so far. */
uint64_t ht_engine_device_set(ht_engine *engine);
/* Whether the device that has this bit in that set can still run a kernel. */
bool ht_engine_device_responds(ht_engine *engine, int bit);

#endif
