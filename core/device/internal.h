/* The structs behind device.h, and the functions that the files of this folder call in each other.
 * No other folder includes it. */
#ifndef HT_DEVICE_INTERNAL_H
#define HT_DEVICE_INTERNAL_H

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdatomic.h>

#include "device/device.h"

typedef struct ht_direct_kernel ht_direct_kernel;

struct ht_device {
    /* A device that was recalled from the cache has neither until it is started. */
    cl_platform_id platform;
    cl_device_id id;
    int number; /* among all devices, as users choose it */
    ht_profile profile;
    json_t *answers; /* all that the driver has said of it, so that it can be remembered */
    char *name, *platform_name, *platform_version, *driver;
    char *version; /* PoCL's also names the kind of processor that it compiles for */
    int64_t compute_units, megahertz;
    bool usable;     /* it is available and has a compiler */
    bool integrated; /* it uses the host's memory */
    bool exact_division;
    bool is_direct;  /* its serial programs are called without the driver: see pocl/direct.h */
    bool is_trusted; /* it has passed the known-answer test */
    char *flaw;      /* NULL, or the message that says why it is never given work */

    GMutex starting;    /* guards the making of `context`, and of the handles of memory */
    cl_context context; /* NULL until the device is started */

    /* These are set once the device is open. */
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
    const char *source;
    GMutex lock;        /* held while it is built or stored */
    cl_program handle;  /* NULL until the driver has built it */
    GHashTable *direct; /* NULL, or from the name of each kernel to its ht_direct_kernel */
    bool stored;
    GHashTable *unsealed; /* from ht_pocl_mend, until ht_pocl_seal has had it */
};

struct ht_queue {
    ht_device *device;
    cl_command_queue handle; /* NULL until it is started */
    GPtrArray *memories, *kernels;
    GArray *timed; /* the commands since it was last finished, if there is a trace */
};

struct ht_memory {
    cl_mem handle;   /* for `pages`, NULL until the driver needs it */
    uint64_t serial; /* unique on its device, whereas a handle's address may be reused */
    size_t bytes;
    void *data;  /* where the host can address it, if it can */
    bool mapped; /* the host has it, and kernels do not */
    void *pages; /* our own mapping behind `data`, on a CPU */
    size_t page_bytes;
};

/* Whether `status` is success. If not, the error says that the device could not do `action`. */
bool ht_device_check(const ht_device *device, cl_int status, const char *action, GError **error);

/* Fills in the profile, except for `image_types`, which needs an OpenCL context. Both ask the
 * driver or, for a device that was recalled, its `answers`. */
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

/* Sets the environment variables that drivers read as they start. Call it once in a process, and
 * the second function when they have started. */
typedef struct ht_driver_setup ht_driver_setup;
ht_driver_setup *ht_drivers_prepare(void);
void ht_drivers_restore(ht_driver_setup *setup);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ht_driver_setup, ht_drivers_restore)
/* The library of the only driver that would start, or NULL if there may be more or none. */
char *ht_drivers_lone_library(void);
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
/* The libraries that the loader is left with in either case. */
GPtrArray *ht_spare_drivers_libraries(const char *usual);
/* Whether this copy looks for such drivers, as the one in a Python environment does. */
bool ht_spare_drivers_are_sought(void);

/* The key under which a device is remembered, or NULL unless there is exactly one driver. Call it
 * before the drivers start, since they change the environment. The caller frees it. */
char *ht_machine_key(void);
/* Stores the `answers` of the only device that was found, if a later run can do without its driver.
 * The second function returns them, or NULL if there are none or the driver has changed. */
void ht_remembered_store(const char *key, const GPtrArray *devices);
json_t *ht_remembered_load(const char *key);

/* Gives the device its context, unless it has one. It is safe on several threads at once. */
bool ht_device_start(ht_device *device, GError **error);
/* Runs the known-answer test or looks up its verdict, and sets `is_trusted` or `flaw`. It fails
 * only if it has to start the device and cannot. */
bool ht_device_try(ht_device *device, GError **error);

/* All usable devices, none of them open. */
GPtrArray *ht_devices_find(GError **error);
/* Updates what later runs recall of the devices, once the chosen ones have been started. */
void ht_devices_remember(const GPtrArray *devices);

/* Returns a flag for each of `devices` that says whether `choice` names it, for the caller to free.
 * Chosen devices are tested, and one that fails gives way to the next best. */
bool *ht_devices_choose(const GPtrArray *devices, const char *choice, GError **error);

/* Gives the queue its handle, unless it has one. */
bool ht_queue_start(ht_queue *queue, GError **error);
/* The same for memory. */
bool ht_memory_start(ht_device *device, ht_memory *memory, GError **error);
/* Has the driver build the program, or load it from the cache, unless that is done. */
bool ht_program_start(ht_program *program, GError **error);

/* What the compiler said of a build that failed, on one line. The caller frees it. */
char *ht_build_complaints(const ht_device *device, cl_program handle, const char *source);

/* The event argument for the next command, which is NULL unless there is a trace. */
cl_event *ht_queue_event(ht_queue *queue, const char *kind, const char *name);

void ht_program_free(ht_program *program);
void ht_kernel_free(ht_kernel *kernel);
/* Unmaps a host buffer that is about to be freed. */
void ht_memory_unmap(ht_memory *memory, ht_queue *queue);
void ht_memory_free(ht_memory *memory);

#endif
