/* A plan with its OpenCL programs. Each program is built when a tile first needs it, so the general
 * variant of a sweep costs nothing unless the image has an invalid sample. */
#ifndef HT_EXEC_COMPILED_H
#define HT_EXEC_COMPILED_H

#include <stdatomic.h>

#include "codegen/code.h"
#include "exec/engine.h"
#include "plan/plan.h"
#include "plan/stages/tables.h"

/* The program of one schedule, and its constants and tables on the device. */
typedef struct ht_build {
    ht_code code;
    int group_limit; /* the most work-items in a group that its raw kernels allow */
    ht_tables tables;
    ht_program *program;
    _Atomic(ht_program *)
        fourier;          /* NULL, or the kernels around its transforms, once they have run */
    ht_memory *constants; /* NULL until it is built */
    GError *error;        /* why it cannot be built, so that each worker need not find out */
} ht_build;

/* One sweep on one device. */
typedef struct ht_device_sweep {
    ht_device *device;             /* NULL for a sweep that only copies */
    ht_schedule *const *schedules; /* by variant; they belong to the plan */
    ht_build builds[HT_VARIANTS];
    GMutex locks[HT_VARIANTS];
    atomic_bool lost; /* the device has failed */
} ht_device_sweep;

typedef struct ht_compiled_sweep {
    const ht_planned_sweep *planned;
    ht_device_sweep *on; /* by device */
} ht_compiled_sweep;

typedef struct ht_compiled_plan {
    ht_plan *plan;
    ht_compiled_sweep *sweeps; /* one for each of the plan's */
} ht_compiled_plan;

/* Takes over `plan`, which was made for `devices`. That may be NULL if the plan only copies. */
ht_compiled_plan *ht_compiled_plan_new(ht_plan *plan, const ht_device_list *devices);
void ht_compiled_plan_free(ht_compiled_plan *compiled);

/* Whether it could serve another image: no device has failed it. */
bool ht_compiled_plan_is_sound(const ht_compiled_plan *compiled);

/* After the sweep has run: puts its programs in the cache on disk. */
void ht_compiled_store(const ht_compiled_sweep *compiled);

/* Builds the variant, unless that is done. It is safe on several threads, each with its own queue.
 */
const ht_build *ht_compiled_build(ht_device_sweep *on, ht_variant variant, ht_queue *queue,
                                  GError **error);

/* The kernel that runs a stage: its own, or the one that runs all stages of a serial schedule. */
ht_kernel *ht_compiled_kernel(const ht_build *build, const ht_schedule *schedule,
                              const ht_stage *stage, ht_queue *queue, GError **error);

/* The most local and private memory that a kernel of the usual variant takes on the first device.
 * Only a built kernel knows, so this builds them. The sweep must have a device. */
bool ht_compiled_kernel_memory(const ht_compiled_sweep *compiled, ht_kernel_limits *most,
                               GError **error);

#endif
