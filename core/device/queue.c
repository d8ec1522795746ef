/* Command queues, and transfers between the host and a device. With a trace, each command gets an
 * OpenCL event, whose times are read when the queue is finished. On a device whose kernels are
 * called directly, the driver gets a queue only once a command needs it. */
#include "device/internal.h"

typedef struct timed {
    cl_event event;
    const char *kind, *name;
    double queued;
} timed;

void ht_device_set_trace(ht_device *device, ht_trace *trace)
{
    device->trace = trace;
}

cl_event *ht_queue_event(ht_queue *queue, const char *kind, const char *name)
{
    if (!queue->device->trace)
        return NULL;
    timed command = {NULL, kind, name ? name : kind, ht_now()};
    g_array_append_val(queue->timed, command);
    return &g_array_index(queue->timed, timed, queue->timed->len - 1).event;
}

/* The device has its own clock, so its times are taken relative to the moment of queueing, which
 * the host has noted too. */
static void trace_command(ht_trace *trace, const timed *command)
{
    const cl_profiling_info moments[] = {CL_PROFILING_COMMAND_QUEUED, CL_PROFILING_COMMAND_START,
                                         CL_PROFILING_COMMAND_END};
    cl_ulong times[3];
    for (int i = 0; i < 3; i++)
        if (clGetEventProfilingInfo(command->event, moments[i], sizeof *times, &times[i], NULL))
            return;
    ht_trace_span(trace, true, command->kind, command->name,
                  command->queued + (double)(int64_t)(times[1] - times[0]) / 1000,
                  command->queued + (double)(int64_t)(times[2] - times[0]) / 1000);
}

bool ht_queue_start(ht_queue *queue, GError **error)
{
    ht_device *device = queue->device;
    if (queue->handle)
        return true;
    if (!ht_device_start(device, error))
        return false;
    cl_int status = CL_SUCCESS;
    queue->handle = clCreateCommandQueue(device->context, device->id,
                                         device->trace ? CL_QUEUE_PROFILING_ENABLE : 0, &status);
    return ht_device_check(device, status, "make a queue", error);
}

ht_queue *ht_queue_new(ht_device *device, GError **error)
{
    ht_queue *queue = g_new(ht_queue, 1);
    *queue = (ht_queue){
        .device = device,
        .memories = g_ptr_array_new_with_free_func((GDestroyNotify)ht_memory_free),
        .kernels = g_ptr_array_new_with_free_func((GDestroyNotify)ht_kernel_free),
        .timed = g_array_new(false, false, sizeof(timed)),
    };
    if (!device->is_direct && !ht_queue_start(queue, error))
        g_clear_pointer(&queue, ht_queue_free);
    return queue;
}

void ht_queue_free(ht_queue *queue)
{
    if (!queue)
        return;
    for (guint i = 0; i < queue->memories->len; i++)
        ht_memory_unmap(queue->memories->pdata[i], queue);
    ht_queue_finish(queue, NULL);
    g_ptr_array_unref(queue->kernels);
    g_ptr_array_unref(queue->memories);
    g_array_unref(queue->timed);
    if (queue->handle)
        clReleaseCommandQueue(queue->handle);
    g_free(queue);
}

bool ht_queue_finish(ht_queue *queue, GError **error)
{
    cl_int status = queue->handle ? clFinish(queue->handle) : CL_SUCCESS;
    for (guint i = 0; i < queue->timed->len; i++) {
        const timed *command = &g_array_index(queue->timed, timed, i);
        if (command->event) {
            trace_command(queue->device->trace, command);
            clReleaseEvent(command->event);
        }
    }
    g_array_set_size(queue->timed, 0);
    return ht_device_check(queue->device, status, "finish its work", error);
}

bool ht_queue_write(ht_queue *queue, ht_memory *buffer, int64_t offset, int64_t bytes,
                    const void *from, GError **error)
{
    if (!ht_queue_start(queue, error) || !ht_memory_start(queue->device, buffer, error))
        return false;
    cl_int status =
        clEnqueueWriteBuffer(queue->handle, buffer->handle, CL_FALSE, offset, bytes, from, 0, NULL,
                             ht_queue_event(queue, "transfer", "upload"));
    return ht_device_check(queue->device, status, "take in a buffer", error);
}

bool ht_queue_read(ht_queue *queue, ht_memory *buffer, int64_t offset, int64_t bytes, void *to,
                   GError **error)
{
    if (!ht_queue_start(queue, error) || !ht_memory_start(queue->device, buffer, error))
        return false;
    cl_int status = clEnqueueReadBuffer(queue->handle, buffer->handle, CL_FALSE, offset, bytes, to,
                                        0, NULL, ht_queue_event(queue, "transfer", "download"));
    return ht_device_check(queue->device, status, "hand back a buffer", error);
}

bool ht_queue_write_image(ht_queue *queue, ht_memory *image, int64_t width, int64_t height,
                          const void *from, int64_t pitch, GError **error)
{
    const size_t origin[3] = {0}, region[3] = {width, height, 1};
    cl_int status =
        clEnqueueWriteImage(queue->handle, image->handle, CL_FALSE, origin, region, pitch, 0, from,
                            0, NULL, ht_queue_event(queue, "transfer", "upload"));
    return ht_device_check(queue->device, status, "take in an image", error);
}
