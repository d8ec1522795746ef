/* Queues, and transfers between the host and a device. */
#include "device/internal.h"

ht_queue *ht_queue_new(ht_device *device, GError **error)
{
    cl_int status = CL_SUCCESS;
    cl_command_queue handle = clCreateCommandQueue(device->context, device->id, 0, &status);
    if (!ht_device_check(device, status, "make a queue", error))
        return NULL;
    ht_queue *queue = g_new(ht_queue, 1);
    *queue = (ht_queue){
        .device = device,
        .handle = handle,
        .memories = g_ptr_array_new_with_free_func((GDestroyNotify)ht_memory_free),
        .kernels = g_ptr_array_new_with_free_func((GDestroyNotify)ht_kernel_free),
    };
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
    clReleaseCommandQueue(queue->handle);
    g_free(queue);
}

bool ht_queue_finish(ht_queue *queue, GError **error)
{
    return ht_device_check(queue->device, clFinish(queue->handle), "finish its work", error);
}

bool ht_queue_write(ht_queue *queue, ht_memory *buffer, int64_t offset, int64_t bytes,
                    const void *from, GError **error)
{
    cl_int status = clEnqueueWriteBuffer(queue->handle, buffer->handle, CL_FALSE, offset, bytes,
                                         from, 0, NULL, NULL);
    return ht_device_check(queue->device, status, "take in a buffer", error);
}

bool ht_queue_read(ht_queue *queue, ht_memory *buffer, int64_t offset, int64_t bytes, void *to,
                   GError **error)
{
    cl_int status = clEnqueueReadBuffer(queue->handle, buffer->handle, CL_FALSE, offset, bytes, to,
                                        0, NULL, NULL);
    return ht_device_check(queue->device, status, "hand back a buffer", error);
}

bool ht_queue_write_image(ht_queue *queue, ht_memory *image, int64_t width, int64_t height,
                          const void *from, int64_t pitch, GError **error)
{
    const size_t origin[3] = {0}, region[3] = {width, height, 1};
    cl_int status = clEnqueueWriteImage(queue->handle, image->handle, CL_FALSE, origin, region,
                                        pitch, 0, from, 0, NULL, NULL);
    return ht_device_check(queue->device, status, "take in an image", error);
}
