/* Turns an OpenCL status into an error with advice, and tells a shortage of memory from other
 * failures. */
#include "device/internal.h"

#define NAME(status) [-(status)] = #status

static const char *const names[] = {
    NAME(CL_DEVICE_NOT_FOUND),
    NAME(CL_DEVICE_NOT_AVAILABLE),
    NAME(CL_COMPILER_NOT_AVAILABLE),
    NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE),
    NAME(CL_OUT_OF_RESOURCES),
    NAME(CL_OUT_OF_HOST_MEMORY),
    NAME(CL_IMAGE_FORMAT_NOT_SUPPORTED),
    NAME(CL_BUILD_PROGRAM_FAILURE),
    NAME(CL_MAP_FAILURE),
    NAME(CL_INVALID_VALUE),
    NAME(CL_INVALID_DEVICE),
    NAME(CL_INVALID_CONTEXT),
    NAME(CL_INVALID_COMMAND_QUEUE),
    NAME(CL_INVALID_MEM_OBJECT),
    NAME(CL_INVALID_IMAGE_SIZE),
    NAME(CL_INVALID_BUILD_OPTIONS),
    NAME(CL_INVALID_PROGRAM_EXECUTABLE),
    NAME(CL_INVALID_KERNEL_NAME),
    NAME(CL_INVALID_ARG_INDEX),
    NAME(CL_INVALID_ARG_VALUE),
    NAME(CL_INVALID_ARG_SIZE),
    NAME(CL_INVALID_KERNEL_ARGS),
    NAME(CL_INVALID_WORK_GROUP_SIZE),
    NAME(CL_INVALID_WORK_ITEM_SIZE),
    NAME(CL_INVALID_OPERATION),
    NAME(CL_INVALID_BUFFER_SIZE),
    NAME(CL_INVALID_GLOBAL_WORK_SIZE),
};

static bool is_shortage(cl_int status)
{
    return status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_RESOURCES ||
           status == CL_OUT_OF_HOST_MEMORY || status == CL_INVALID_BUFFER_SIZE ||
           status == CL_INVALID_IMAGE_SIZE;
}

bool ht_device_check(const ht_device *device, cl_int status, const char *action, GError **error)
{
    if (status == CL_SUCCESS)
        return true;
    bool named = status < 0 && status > -(int)G_N_ELEMENTS(names) && names[-status];
    g_autofree char *name =
        named ? g_strdup(names[-status]) : g_strdup_printf("OpenCL status %d", status);
    bool shortage = is_shortage(status);
    return ht_fail(error, shortage ? HT_NO_MEMORY : HT_FAILED,
                   "the device '%s' could not %s (%s); try %s", device->name ? device->name : "?",
                   action, name,
                   shortage ? "lowering the `memory` option or the `device_memory` option"
                            : "another device with the `device` option");
}
