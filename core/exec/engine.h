/* What the jobs of one context share: settings, devices, and memory for tiles. Safe on several
 * threads at once. */
#ifndef HT_EXEC_ENGINE_H
#define HT_EXEC_ENGINE_H

#include "exec/workspace.h"

/* With fewer, a GPU would idle while they read and write. */
enum { HT_LEAST_GPU_WORKERS = 4 };

typedef struct ht_engine ht_engine;

/* A device, and how passes run on it. */
typedef struct ht_unit {
    ht_device *device; /* NULL for the host, which only copies */
    ht_style style;
} ht_unit;

/* Copies what it needs of `options`. `log` must outlive it. It takes over `trace`, which may be
 * NULL. Opens no device. */
ht_engine *ht_engine_new(const ht_context_options *options, const ht_log *log, ht_trace *trace);
void ht_engine_free(ht_engine *engine);

const ht_context_options *ht_engine_options(const ht_engine *engine);
const ht_log *ht_engine_log(const ht_engine *engine);
/* NULL unless one was asked for. */
ht_trace *ht_engine_trace(const ht_engine *engine);

/* An array of ht_unit that belongs to the engine: its devices, opened at the first call, or for a
 * sweep that does not compute, the host. */
const GArray *ht_engine_units(ht_engine *engine, bool computes, GError **error);

/* Notes that a sweep had to give up on the unit's device. */
void ht_engine_blame(ht_engine *engine, const ht_unit *unit, const GError *cause);

/* For tuning, between jobs: the first device goes by `profile`, which must outlive its use. */
bool ht_engine_adopt(ht_engine *engine, const ht_profile *profile, GError **error);

/* Workspaces are kept between sweeps for as long as the next one wants the same. */
ht_workspace *ht_engine_take_workspace(ht_engine *engine, ht_device *device,
                                       ht_layout *const layouts[HT_VARIANTS], GError **error);
void ht_engine_return_workspace(ht_engine *engine, ht_workspace *workspace);

/* ---- Shares: an engine for one of several jobs that run side by side ---- */

typedef struct ht_share {
    const ht_log *log;
    int turn; /* its first worker takes this device, counted round those that are left */
    int64_t device_memory;
    uint64_t lost; /* devices to leave alone: a bit for each of the whole engine's units */
    /* So that unlike jobs need not allocate anew: the bytes of idle workspaces that may be kept,
     * and by how much a workspace may be larger than wanted. */
    int64_t idle_bytes, excess_bytes;

    /* What the job found. */
    uint64_t failed; /* devices, as in `lost` */
    bool refused;    /* a device would not build its kernels */
    bool no_device;  /* none could be opened, or none is left */
} ht_share;

/* It uses the devices and workspaces of `whole`. Both arguments must outlive it. */
ht_engine *ht_engine_share(ht_engine *whole, ht_share *share);

/* How many workers keep the machine and the devices opened so far busy. */
int ht_engine_workers(ht_engine *engine);
/* The devices opened so far, as in ht_share.lost. */
uint64_t ht_engine_device_set(ht_engine *engine);
/* Probes the device that has this bit in that set. */
bool ht_engine_device_responds(ht_engine *engine, int bit);

#endif
