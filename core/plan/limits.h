/* What a plan may use: devices, threads and memory. */
#ifndef HT_PLAN_LIMITS_H
#define HT_PLAN_LIMITS_H

#include "plan/tiles/tiling.h"

/* With fewer workers than this, a GPU would idle while they read and write. */
enum { HT_LEAST_GPU_WORKERS = 4 };

typedef struct ht_limits {
    /* One for each device. There need be none if the plan only copies samples. */
    const ht_style *styles;
    int device_count;

    int processors; /* that this process can keep busy */
    int threads;    /* as the user set it; 0 means as many as pay */

    /* Ceilings in bytes, as the user set them, or 0. Without `memory`, a plan keeps to a modest
     * default, and takes more, up to `machine_memory`, only where it gains much by that. */
    int64_t memory, device_memory;
    int64_t machine_memory;
    int64_t reserved; /* the part of `memory` that statistics hold meanwhile */

    int64_t tile[2];      /* a width and height that the user insists on, or 0 */
    bool shares_spills;   /* with other MPI ranks, so that none can stay on a device */
    bool keep_workspaces; /* more images of this shape follow, and will reuse the tiles' memory */
} ht_limits;

/* The most that pixels and tables may take on the host. */
static inline int64_t ht_limits_ceiling(const ht_limits *limits)
{
    return limits->memory ? limits->memory : limits->machine_memory;
}

/* How many workers keep the processors and the devices busy. */
int ht_limits_workers(const ht_limits *limits);

/* The same limits for a sweep that only copies, in which the host stands in for a device. */
ht_limits ht_limits_on_host(const ht_limits *limits);

/* The part of the device's memory that resident spills may take. Tiles then keep to the rest. */
int64_t ht_limits_resident_bytes(const ht_limits *limits);

/* The budget that a sweep is first planned for. */
ht_budget ht_limits_budget(const ht_limits *limits);

#endif
