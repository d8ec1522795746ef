/* Creates and launches kernels. Each kernel remembers its arguments, and only those that change are
 * set again. */
#include "base/region.h"
#include "device/pocl/direct.h"

struct ht_kernel {
    cl_kernel handle; /* with `direct`, NULL until the driver is needed */
    const ht_direct_kernel *direct;
    ht_program *program;
    char *name;
    ht_kernel_limits limits;
    GArray *arguments; /* a uint64_t mark of the value of each; 0 until it is set */
};

void ht_kernel_free(ht_kernel *kernel)
{
    if (kernel->handle)
        clReleaseKernel(kernel->handle);
    g_array_unref(kernel->arguments);
    g_free(kernel->name);
    g_free(kernel);
}

static cl_int find_limits(ht_kernel *kernel, cl_device_id device)
{
    size_t group = 0;
    cl_ulong local = 0, own = 0;
    cl_int status = clGetKernelWorkGroupInfo(kernel->handle, device, CL_KERNEL_WORK_GROUP_SIZE,
                                             sizeof group, &group, NULL);
    if (status == CL_SUCCESS)
        status = clGetKernelWorkGroupInfo(kernel->handle, device, CL_KERNEL_LOCAL_MEM_SIZE,
                                          sizeof local, &local, NULL);
    if (status == CL_SUCCESS)
        status = clGetKernelWorkGroupInfo(kernel->handle, device, CL_KERNEL_PRIVATE_MEM_SIZE,
                                          sizeof own, &own, NULL);
    kernel->limits = (ht_kernel_limits){(int)group, (int64_t)local, (int64_t)own};
    return status;
}

static bool start(ht_kernel *kernel, GError **error)
{
    const ht_device *device = kernel->program->device;
    if (kernel->handle)
        return true;
    if (!ht_program_start(kernel->program, error))
        return false;
    cl_int status = CL_SUCCESS;
    kernel->handle = clCreateKernel(kernel->program->handle, kernel->name, &status);
    if (status == CL_SUCCESS)
        status = find_limits(kernel, device->id);
    return ht_device_check(device, status, "make a kernel", error);
}

ht_kernel *ht_queue_kernel(ht_queue *queue, ht_program *program, const char *name, GError **error)
{
    for (guint i = 0; i < queue->kernels->len; i++) {
        ht_kernel *known = queue->kernels->pdata[i];
        if (known->program == program && g_str_equal(known->name, name))
            return known;
    }
    ht_kernel *kernel = g_new0(ht_kernel, 1);
    kernel->program = program;
    kernel->name = g_strdup(name);
    kernel->arguments = g_array_new(false, true, sizeof(uint64_t));
    kernel->direct = program->direct ? g_hash_table_lookup(program->direct, name) : NULL;
    if (!kernel->direct && !start(kernel, error)) {
        ht_kernel_free(kernel);
        return NULL;
    }
    g_ptr_array_add(queue->kernels, kernel);
    return kernel;
}

const ht_kernel_limits *ht_kernel_get_limits(ht_kernel *kernel, GError **error)
{
    return start(kernel, error) ? &kernel->limits : NULL;
}

int ht_kernel_max_group(const ht_kernel *kernel)
{
    return MAX(kernel->limits.max_group, 1);
}

/* From one tile to the next, few arguments change. */
static cl_int set_argument(ht_kernel *kernel, int index, uint64_t mark, size_t bytes,
                           const void *value)
{
    uint64_t *current = &g_array_index(kernel->arguments, uint64_t, index);
    if (*current == mark)
        return CL_SUCCESS;
    cl_int status = clSetKernelArg(kernel->handle, index, bytes, value);
    *current = status == CL_SUCCESS ? mark : 0;
    return status;
}

static cl_int set_arguments(const ht_launch *launch)
{
    ht_kernel *kernel = launch->kernel;
    g_array_set_size(kernel->arguments, launch->number_count + launch->memory_count);
    cl_int status = CL_SUCCESS;
    for (int i = 0; i < launch->number_count && status == CL_SUCCESS; i++)
        status = set_argument(kernel, i, (uint32_t)launch->numbers[i] + UINT64_C(1), sizeof(cl_int),
                              &launch->numbers[i]);
    for (int i = 0; i < launch->memory_count && status == CL_SUCCESS; i++) {
        const ht_memory *memory = launch->memories[i];
        status =
            set_argument(kernel, launch->number_count + i, memory ? memory->serial : UINT64_MAX,
                         sizeof(cl_mem), memory ? &memory->handle : NULL);
    }
    return status;
}

/* Earlier commands may still be with the driver. */
static bool call(ht_queue *queue, const ht_launch *launch, GError **error)
{
    if (!ht_queue_finish(queue, error))
        return false;
    const double began = ht_now();
    ht_direct_call(launch->kernel->direct, launch);
    ht_trace_span(queue->device->trace, true, "kernel", launch->label, began, ht_now());
    return true;
}

static bool start_all(ht_queue *queue, const ht_launch *launch, GError **error)
{
    for (int i = 0; i < launch->memory_count; i++)
        if (launch->memories[i] && !ht_memory_start(queue->device, launch->memories[i], error))
            return false;
    return start(launch->kernel, error) && ht_queue_start(queue, error);
}

bool ht_queue_launch(ht_queue *queue, const ht_launch *launch, GError **error)
{
    const size_t group[3] = {launch->group.x, launch->group.y, 1};
    const size_t items[3] = {ht_round_up(launch->items[0], launch->group.x),
                             ht_round_up(launch->items[1], launch->group.y), launch->items[2]};
    if (items[0] == 0 || items[1] == 0 || items[2] == 0)
        return true;
    if (launch->kernel->direct && ht_direct_has_stack())
        return call(queue, launch, error);
    if (!start_all(queue, launch, error))
        return false;
    cl_int status = set_arguments(launch);
    if (status == CL_SUCCESS)
        status =
            clEnqueueNDRangeKernel(queue->handle, launch->kernel->handle, 3, NULL, items, group, 0,
                                   NULL, ht_queue_event(queue, "kernel", launch->label));
    return ht_device_check(queue->device, status, "run a kernel", error);
}
