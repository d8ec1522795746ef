/* What the files of this folder share. */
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
    int native_vector_bytes;
    bool usable;     /* it is available and has a compiler */
    bool integrated; /* it uses the host's memory */
    bool exact_division;
    bool is_trusted; /* it has passed the known-answer test */
    char *flaw;      /* NULL, or the message that says why it is never given work */

    /* Once it is open. */
    cl_context context;
    ht_log log;
    ht_trace *trace;
    GMutex lock;          /* of `programs` */
    GHashTable *programs; /* by their source */
    atomic_uint_fast64_t memories_made;
};

struct ht_program {
    ht_device *device;
    char *key;
    GMutex lock; /* held while it is built or stored */
    cl_program handle;
    bool stored;
    GHashTable *unsealed; /* from ht_pocl_mend, until it has been sealed */
};

struct ht_queue {
    ht_device *device;
    cl_command_queue handle;
    GPtrArray *memories, *kernels;
    GArray *timed; /* the commands since it was last finished, if there is a trace */
};

struct ht_memory {
    cl_mem handle;
    uint64_t serial; /* never used twice on a device, as a handle's address may be */
    size_t bytes;
    void *data;  /* where the host can address it, if it can */
    bool mapped; /* it is with the host */
    void *pages; /* our own mapping behind `data`, on a CPU */
    size_t page_bytes;
};

/* Whether `status` is success. If not, the error says that the device could not do `action`. */
bool ht_device_check(const ht_device *device, cl_int status, const char *action, GError **error);

/* All of the profile but `image_types`, which takes a context. */
bool ht_device_describe(ht_device *device, GError **error);
bool ht_device_find_image_types(ht_device *device, GError **error);
/* The format of an image of one channel; its data type is 0 where images cannot hold `type`. */
cl_image_format ht_image_format(ht_type type);

static inline bool ht_device_is_pocl(const ht_device *device)
{
    return g_str_equal(device->profile.vendor, "pocl");
}

/* For a cache: a hash of the device, its driver and these two texts. The caller frees it. */
char *ht_device_key(const ht_device *device, const char *first, const char *second);

/* Call it before the drivers start, one thread at a time, and free the array after. */
GPtrArray *ht_drivers_prepare(void);
/* Says why no driver has started. */
bool ht_drivers_fail(GError **error);

/* Gives the device its context, unless it has one. */
bool ht_device_start(ht_device *device, GError **error);
/* Sets `is_trusted` or `flaw`. It fails only if it has to start the device, and cannot. */
bool ht_device_try(ht_device *device, GError **error);

/* All usable devices, none of them open. */
GPtrArray *ht_devices_find(GError **error);

/* For each of `devices`, whether `choice` names it. Those are tried, and one with a flaw gives way
 * to the next best. The caller frees the array. */
bool *ht_devices_choose(const GPtrArray *devices, const char *choice, GError **error);

/* What to give as the event of the next command: NULL unless there is a trace. */
cl_event *ht_queue_event(ht_queue *queue, const char *kind, const char *name);

void ht_program_free(ht_program *program);
void ht_kernel_free(ht_kernel *kernel);
/* Takes a host buffer from the host for good. */
void ht_memory_unmap(ht_memory *memory, ht_queue *queue);
void ht_memory_free(ht_memory *memory);

#endif
