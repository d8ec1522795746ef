/* The structs behind device.h, and the functions that the files of this folder call in each other.
 * No other folder includes it. */
#ifndef HT_DEVICE_INTERNAL_H
#define HT_DEVICE_INTERNAL_H

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdatomic.h>

#include "device/device.h"

struct ht_device {
    cl_platform_id platform;
    cl_device_id id;
    int number; /* among all devices, as users choose it */
    ht_profile profile;
    char *name, *platform_name, *platform_version, *driver;
    int64_t compute_units, megahertz;
    bool usable;     /* it is available and has a compiler */
    bool integrated; /* it uses the host's memory */
    bool exact_division;
    bool is_trusted; /* it has passed the known-answer test */
    char *flaw;      /* NULL, or the message that says why it is never given work */

    /* These are set once the device is open. */
    cl_context context;
    ht_log log;
    ht_trace *trace;
    GMutex lock;           /* guards the next two */
    GPtrArray *transforms; /* NULL, or those that no worker has */
    GHashTable *programs;  /* by their source */
    atomic_uint_fast64_t memories_made;
};

struct ht_program {
    ht_device *device;
    char *key;
    GMutex lock; /* held while it is built or stored */
    cl_program handle;
    bool stored;
    GHashTable *unsealed; /* from ht_pocl_mend, until ht_pocl_seal has had it */
};

struct ht_queue {
    ht_device *device;
    cl_command_queue handle;
    GPtrArray *memories, *kernels;
    GArray *timed; /* the commands since it was last finished, if there is a trace */
};

struct ht_memory {
    cl_mem handle;
    uint64_t serial; /* unique on its device, whereas a handle's address may be reused */
    size_t bytes;
    void *data;  /* where the host can address it, if it can */
    bool mapped; /* the host has it, and kernels do not */
    void *pages; /* our own mapping behind `data`, on a CPU */
    size_t page_bytes;
};

/* Whether `status` is success. If not, the error says that the device could not do `action`. */
bool ht_device_check(const ht_device *device, cl_int status, const char *action, GError **error);

/* Fills in the profile, except for `image_types`, which needs an OpenCL context. */
bool ht_device_describe(ht_device *device, GError **error);
bool ht_device_find_image_types(ht_device *device, GError **error);
/* The format of an image of one channel; its data type is 0 where images cannot hold `type`. */
cl_image_format ht_image_format(ht_type type);

static inline bool ht_device_is_pocl(const ht_device *device)
{
    return g_str_equal(device->profile.vendor, "pocl");
}

/* A cache key: a hash of the device, its driver and these two texts. The caller frees it. */
char *ht_device_key(const ht_device *device, const char *first, const char *second);

/* Sets the environment variables that drivers read as they start. Call it on one thread at a time,
 * and the second function once they have started. */
typedef struct ht_driver_setup ht_driver_setup;
ht_driver_setup *ht_drivers_prepare(void);
void ht_drivers_restore(ht_driver_setup *setup);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ht_driver_setup, ht_drivers_restore)
/* Fails with the likely reason why no driver has started. */
bool ht_drivers_fail(GError **error);

/* Notes that this process is about to call the drivers. Fails if it cannot, having been forked from
 * one that had started them, through halotile or any other library. */
bool ht_drivers_claim(GError **error);

/* Returns a temporary folder that lists the drivers of the folder `usual`, and a PoCL that was
 * installed beside this copy of halotile. It is NULL if there is no such PoCL, or no need for it.
 * The second function removes and frees it. */
char *ht_spare_drivers_list(const char *usual);
void ht_spare_drivers_unlist(char *folder);
/* Whether this copy looks for such drivers, as the one in a Python environment does. */
bool ht_spare_drivers_are_sought(void);

/* Gives the device its context, unless it has one. */
bool ht_device_start(ht_device *device, GError **error);
/* Runs the known-answer test or looks up its verdict, and sets `is_trusted` or `flaw`. It fails
 * only if it has to start the device and cannot. */
bool ht_device_try(ht_device *device, GError **error);

/* All usable devices, none of them open. */
GPtrArray *ht_devices_find(GError **error);

/* Returns a flag for each of `devices` that says whether `choice` names it, for the caller to free.
 * Chosen devices are tested, and one that fails gives way to the next best. */
bool *ht_devices_choose(const GPtrArray *devices, const char *choice, GError **error);

/* The event argument for the next command, which is NULL unless there is a trace. */
cl_event *ht_queue_event(ht_queue *queue, const char *kind, const char *name);

void ht_program_free(ht_program *program);
void ht_kernel_free(ht_kernel *kernel);
/* Unmaps a host buffer that is about to be freed. */
void ht_memory_unmap(ht_memory *memory, ht_queue *queue);
void ht_memory_free(ht_memory *memory);

#endif
