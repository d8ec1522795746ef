/* The only way from the rest of the core to OpenCL: devices, programs, queues, memory and kernels.
 * Every OpenCL status is checked. Errors name the device, and have the code HT_NO_MEMORY where a
 * smaller tile might work. */
#ifndef HT_DEVICE_DEVICE_H
#define HT_DEVICE_DEVICE_H

#include <jansson.h>

#include "base/error.h"
#include "base/profile.h"
#include "io/trace.h"

/* Devices and programs are safe on several threads. A queue, with its memory and kernels, is for
 * one thread at a time. */
typedef struct ht_device ht_device;
typedef struct ht_program ht_program;
typedef struct ht_queue ht_queue;
typedef struct ht_memory ht_memory;
typedef struct ht_kernel ht_kernel;

/* ---- Devices ---- */

/* Fails in a process that was forked from one that had looked for devices. Such a process must not
 * touch anything that it has inherited: the drivers' threads are gone, and their locks may be held.
 */
bool ht_devices_check_process(GError **error);

/* Opens the devices that `choice` names, in the form of ht_context_options.device. NULL means
 * HALOTILE_DEVICE, or else the best GPU, or else the CPU. Each has passed a known-answer test. The
 * array frees them. */
GPtrArray *ht_devices_open(const char *choice, const ht_log *log, GError **error);

/* Divides devices among `ranks` processes on one host that all make the same `choice`. Returns the
 * choice for process `rank`, for the caller to free, and sets *gpu if it names a GPU. */
char *ht_devices_for_rank(const char *choice, int rank, int ranks, bool *gpu, GError **error);

/* What `halotile devices` shows. */
json_t *ht_devices_report(const char *choice, GError **error);

const ht_profile *ht_device_profile(const ht_device *device);
/* The same without the user's stored settings. */
ht_profile ht_device_untuned(const ht_device *device);

/* Makes the device time its commands and add them to `trace`. Call it before making any queue. */
void ht_device_set_trace(ht_device *device, ht_trace *trace);

/* Whether the device can still build and run a trivial kernel. */
bool ht_device_responds(ht_device *device);

/* ---- Programs ---- */

/* Builds the source, or loads it from the cache on disk, once for each device. The program belongs
 * to the device. A build error is HT_REFUSED, and quotes the compiler's first errors. */
ht_program *ht_device_program(ht_device *device, const char *source, GError **error);

/* The same for a program that is only ever launched in groups of one work-item, on buffers. On a
 * CPU such launches may run on the calling thread. `kernels` names them all, and ends with NULL. */
ht_program *ht_device_serial_program(ht_device *device, const char *source,
                                     const char *const *kernels, GError **error);

/* Stores the program in the cache on disk, if it did not come from there and is not yet stored.
 * Call it after the kernels have run: only then does PoCL's binary hold their machine code. */
void ht_program_store(ht_program *program);

/* ---- Queues: commands run in order, and none is sure to be done before ht_queue_finish ---- */

ht_queue *ht_queue_new(ht_device *device, GError **error);
/* Waits for its commands, then frees it with all its memory and kernels. */
void ht_queue_free(ht_queue *queue);
bool ht_queue_finish(ht_queue *queue, GError **error);

/* ---- Memory is zeroed, is really allocated on return, and belongs to its queue ---- */

ht_memory *ht_buffer_new(ht_queue *queue, int64_t bytes, GError **error);
ht_memory *ht_image_new(ht_queue *queue, ht_type type, int64_t width, int64_t height,
                        GError **error);
/* A buffer that the host can address. On a GPU it is pinned memory for transfers, and on a CPU it
 * is the memory that kernels use. The host has it at first. */
ht_memory *ht_host_buffer_new(ht_queue *queue, int64_t bytes, GError **error);
/* The buffer's address, which never changes and is aligned to 64 bytes or more. */
void *ht_host_buffer_data(const ht_memory *buffer);
/* Hands a host buffer to kernels, and back. */
bool ht_queue_lend(ht_queue *queue, ht_memory *buffer, GError **error);
bool ht_queue_reclaim(ht_queue *queue, ht_memory *buffer, GError **error);

/* A buffer that kernels only read, for all queues of the device. The caller frees it. */
ht_memory *ht_constants_new(ht_device *device, const void *data, int64_t bytes, GError **error);
void ht_constants_free(ht_memory *constants);

bool ht_queue_write(ht_queue *queue, ht_memory *buffer, int64_t offset, int64_t bytes,
                    const void *from, GError **error);
bool ht_queue_read(ht_queue *queue, ht_memory *buffer, int64_t offset, int64_t bytes, void *to,
                   GError **error);
/* Fills the image's top left `width` by `height` samples from rows `pitch` bytes apart. */
bool ht_queue_write_image(ht_queue *queue, ht_memory *image, int64_t width, int64_t height,
                          const void *from, int64_t pitch, GError **error);

/* ---- Kernels ---- */

/* A kernel is made once for each queue, program and name, and belongs to the queue. */
ht_kernel *ht_queue_kernel(ht_queue *queue, ht_program *program, const char *name, GError **error);

typedef struct ht_kernel_limits {
    int max_group;
    int64_t local_bytes, private_bytes;
} ht_kernel_limits;

/* Returns NULL on failure. It needs the driver, even for a kernel whose launches do not. */
const ht_kernel_limits *ht_kernel_get_limits(ht_kernel *kernel, GError **error);
/* The most work-items in a group of a launch. */
int ht_kernel_max_group(const ht_kernel *kernel);

typedef struct ht_launch {
    ht_kernel *kernel;
    const char *label; /* for a trace; it lasts until the queue is finished */
    /* The kernel's arguments: first the ints, then the memory. */
    const int32_t *numbers;
    int number_count;
    ht_memory *const *memories;
    int memory_count;
    int64_t items[3]; /* the first two are rounded up to the group */
    ht_size group;    /* within the kernel's limit */
} ht_launch;

bool ht_queue_launch(ht_queue *queue, const ht_launch *launch, GError **error);

/* ---- Fourier transforms, each for one thread at a time ---- */

/* Planes that follow one another, each laid out as for ht_fourier. The width is even. */
typedef struct ht_transform_shape {
    ht_type type;
    int64_t width, height, planes;
} ht_transform_shape;

typedef struct ht_transform ht_transform;

/* Return it only once the queue is finished. */
ht_transform *ht_transform_take(ht_queue *queue, const ht_transform_shape *shape, GError **error);
void ht_transform_return(ht_transform *transform);

/* Transforms the planes that start at `offset`, in place and with no scaling. */
bool ht_queue_transform(ht_queue *queue, ht_transform *transform, ht_memory *buffer, int64_t offset,
                        bool inverse, GError **error);

#endif
