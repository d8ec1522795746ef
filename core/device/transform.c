/* A transform's kernels take long to build, so its device keeps it for the next worker that wants
 * the same shape. */
#include "base/lock.h"
#include "device/vkfft.h"
#include "io/installed.h"

enum { MOST_IDLE = 32 };

struct ht_transform {
    ht_device *device;
    ht_transform_shape shape;
    const ht_vkfft_table *module;
    ht_vkfft *handle;
};

static void free_transform(void *pointer)
{
    ht_transform *self = pointer;
    self->module->close(self->handle);
    g_free(self);
}

static bool check(const ht_device *device, int status, GError **error)
{
    return !status ||
           ht_fail(error, HT_FAILED, "%s could not make a Fourier transform: VkFFT gave error %d",
                   device->name, status);
}

static ht_transform *take_idle(ht_device *device, const ht_transform_shape *shape)
{
    HT_HOLD(&device->lock);
    for (guint i = 0; device->transforms && i < device->transforms->len; i++) {
        const ht_transform_shape *known = &((ht_transform *)device->transforms->pdata[i])->shape;
        if (known->type == shape->type && known->width == shape->width &&
            known->height == shape->height && known->planes == shape->planes)
            return g_ptr_array_steal_index(device->transforms, i);
    }
    return NULL;
}

ht_transform *ht_transform_take(ht_queue *queue, const ht_transform_shape *shape, GError **error)
{
    static GMutex building; /* VkFFT is not known to be safe on several threads. */
    ht_device *device = queue->device;
    if (!ht_queue_start(queue, error))
        return NULL;
    ht_transform *idle = take_idle(device, shape);
    if (idle)
        return idle;
    ht_transform made = {device, *shape, ht_module_table_of("vkfft", error), NULL};
    HT_HOLD(&building);
    return made.module && check(device,
                                made.module->open(device->platform, device->id, device->context,
                                                  shape, &made.handle),
                                error)
               ? g_memdup2(&made, sizeof made)
               : NULL;
}

void ht_transform_return(ht_transform *transform)
{
    ht_device *device = transform->device;
    HT_HOLD(&device->lock);
    if (!device->transforms)
        device->transforms = g_ptr_array_new_with_free_func(free_transform);
    if (device->transforms->len == MOST_IDLE)
        g_ptr_array_remove_index(device->transforms, 0);
    g_ptr_array_add(device->transforms, transform);
}

bool ht_queue_transform(ht_queue *queue, ht_transform *transform, ht_memory *buffer, int64_t offset,
                        bool inverse, GError **error)
{
    return ht_memory_start(queue->device, buffer, error) &&
           check(queue->device,
                 transform->module->run(transform->handle, queue->handle, buffer->handle, offset,
                                        inverse),
                 error);
}
