/* Allocates buffers and images. Drivers put off allocation until first use, so device memory is
 * filled at once. A shortage then shows here, where the caller can still choose a smaller tile. */
#include <string.h>
#include <sys/mman.h>

#include "base/lock.h"
#include "device/internal.h"

enum { ALIGNMENT = 64, HUGE_PAGE = 2 << 20 };

static ht_memory *memory_new(ht_device *device, int64_t bytes)
{
    ht_memory *memory = g_new0(ht_memory, 1);
    memory->serial = ++device->memories_made;
    memory->bytes = MAX(bytes, 1); /* OpenCL has no empty buffer */
    return memory;
}

static ht_memory *queue_memory_new(ht_queue *queue, int64_t bytes)
{
    ht_memory *memory = memory_new(queue->device, bytes);
    g_ptr_array_add(queue->memories, memory);
    return memory;
}

void ht_memory_free(ht_memory *memory)
{
    if (memory->handle)
        clReleaseMemObject(memory->handle);
    if (memory->pages)
        munmap(memory->pages, memory->page_bytes);
    g_free(memory);
}

static cl_int create_buffer(const ht_device *device, ht_memory *memory, cl_mem_flags flags,
                            void *data)
{
    cl_int status = CL_SUCCESS;
    memory->handle = clCreateBuffer(device->context, flags, memory->bytes, data, &status);
    return status;
}

static cl_int wrap_pages(const ht_device *device, ht_memory *memory)
{
    return create_buffer(device, memory, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, memory->data);
}

bool ht_memory_start(ht_device *device, ht_memory *memory, GError **error)
{
    if (!device->is_direct)
        return true;
    if (!ht_device_start(device, error))
        return false;
    HT_HOLD(&device->starting);
    return memory->handle ||
           ht_device_check(device, wrap_pages(device, memory), "allocate a buffer", error);
}

/* Fresh pages are zero, and stay out of the resident set until they are used. */
static cl_int create_over_pages(const ht_device *device, ht_memory *memory)
{
    size_t slack = memory->bytes >= HUGE_PAGE ? HUGE_PAGE : 0;
    char *pages = mmap(NULL, memory->bytes + slack, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return CL_OUT_OF_HOST_MEMORY;
    memory->pages = memory->data = pages;
    memory->page_bytes = memory->bytes + slack;
    if (slack) {
        memory->data = pages + -(uintptr_t)pages % HUGE_PAGE;
        madvise(memory->data, memory->bytes, MADV_HUGEPAGE);
    }
    return device->is_direct ? CL_SUCCESS : wrap_pages(device, memory);
}

static cl_int create_on_device(const ht_queue *queue, ht_memory *memory)
{
    const cl_uchar zero = 0;
    cl_int status = create_buffer(queue->device, memory, CL_MEM_READ_WRITE, NULL);
    if (status == CL_SUCCESS)
        status = clEnqueueFillBuffer(queue->handle, memory->handle, &zero, sizeof zero, 0,
                                     memory->bytes, 0, NULL, NULL);
    return status == CL_SUCCESS ? clFinish(queue->handle) : status;
}

ht_memory *ht_buffer_new(ht_queue *queue, int64_t bytes, GError **error)
{
    const ht_device *device = queue->device;
    ht_memory *buffer = queue_memory_new(queue, bytes);
    cl_int status =
        device->profile.gpu ? create_on_device(queue, buffer) : create_over_pages(device, buffer);
    return ht_device_check(device, status, "allocate a buffer", error) ? buffer : NULL;
}

ht_memory *ht_image_new(ht_queue *queue, ht_type type, int64_t width, int64_t height,
                        GError **error)
{
    const cl_image_format format = ht_image_format(type);
    const cl_image_desc shape = {
        .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = width, .image_height = height};
    const size_t origin[3] = {0}, region[3] = {width, height, 1};
    const cl_uint zero[4] = {0};
    if (!ht_queue_start(queue, error))
        return NULL;
    ht_memory *image = queue_memory_new(queue, 0);
    cl_int status = CL_SUCCESS;
    image->handle =
        clCreateImage(queue->device->context, CL_MEM_READ_WRITE, &format, &shape, NULL, &status);
    if (status == CL_SUCCESS)
        status =
            clEnqueueFillImage(queue->handle, image->handle, zero, origin, region, 0, NULL, NULL);
    if (status == CL_SUCCESS)
        status = clFinish(queue->handle);
    return ht_device_check(queue->device, status, "allocate an image", error) ? image : NULL;
}

static cl_int map(const ht_queue *queue, ht_memory *buffer, cl_bool wait)
{
    if (!buffer->handle)
        return CL_SUCCESS;
    cl_int status = CL_SUCCESS;
    void *data = clEnqueueMapBuffer(queue->handle, buffer->handle, wait, CL_MAP_READ | CL_MAP_WRITE,
                                    0, buffer->bytes, 0, NULL, NULL, &status);
    if (status == CL_SUCCESS) {
        buffer->data = data; /* over our own pages, OpenCL promises their address */
        buffer->mapped = true;
    }
    return status;
}

static cl_int unmap(const ht_queue *queue, ht_memory *buffer)
{
    if (!buffer->mapped)
        return CL_SUCCESS;
    buffer->mapped = false;
    return clEnqueueUnmapMemObject(queue->handle, buffer->handle, buffer->data, 0, NULL, NULL);
}

void ht_memory_unmap(ht_memory *memory, ht_queue *queue)
{
    unmap(queue, memory);
}

ht_memory *ht_host_buffer_new(ht_queue *queue, int64_t bytes, GError **error)
{
    const ht_device *device = queue->device;
    bool pinned = device->profile.gpu;
    ht_memory *buffer = queue_memory_new(queue, pinned ? bytes + ALIGNMENT : bytes);
    cl_int status =
        pinned ? create_buffer(device, buffer, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, NULL)
               : create_over_pages(device, buffer);
    if (status == CL_SUCCESS)
        status = map(queue, buffer, CL_TRUE);
    if (!ht_device_check(device, status, "allocate host memory", error))
        return NULL;
    if (pinned)
        memset(buffer->data, 0, buffer->bytes);
    return buffer;
}

/* Not every driver aligns the memory that it maps. */
void *ht_host_buffer_data(const ht_memory *buffer)
{
    return (char *)buffer->data + -(uintptr_t)buffer->data % ALIGNMENT;
}

/* Pinned memory stays mapped: it is only ever the host's end of a transfer. */
bool ht_queue_lend(ht_queue *queue, ht_memory *buffer, GError **error)
{
    return !buffer->pages ||
           ht_device_check(queue->device, unmap(queue, buffer), "take over host memory", error);
}

bool ht_queue_reclaim(ht_queue *queue, ht_memory *buffer, GError **error)
{
    return buffer->mapped || ht_device_check(queue->device, map(queue, buffer, CL_FALSE),
                                             "hand back host memory", error);
}

ht_memory *ht_constants_new(ht_device *device, const void *data, int64_t bytes, GError **error)
{
    ht_memory *constants = memory_new(device, bytes);
    data = bytes > 0 ? data : "";
    cl_int status = device->is_direct
                        ? create_over_pages(device, constants)
                        : create_buffer(device, constants, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
                                        (void *)data);
    if (constants->pages)
        memcpy(constants->data, data, constants->bytes);
    if (ht_device_check(device, status, "allocate its tables", error))
        return constants;
    ht_memory_free(constants);
    return NULL;
}

void ht_constants_free(ht_memory *constants)
{
    if (constants)
        ht_memory_free(constants);
}
