/* Makes OpenCL calls fail, when named in LD_PRELOAD. Besides the variables of fault.h:
 *
 *   FAULT_ABOVE       every buffer or image of more bytes than this fails
 *   FAULT_STATUS      what a failing call returns
 *   FAULT_COMPLAINT   the log of every build
 *   FAULT_LOSS        if 1, a device that has failed to launch a kernel never launches another
 *   FAULT_NO_DOUBLE   if 1, devices say that they have no float64
 *   FAULT_OLD         if 1, the first device says that it has OpenCL 1.1, and is a GPU
 *   FAULT_WRONG       if 1, the first device is a GPU with a driver of its own, and spoils a bit of
 *                     each buffer that is read from it
 *   FAULT_TALLY       a file that gets the name of every call
 */
#include "fault.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

/* The status that this call is to fail with, also stored in `status`; or 0. */
static cl_int fault(const char *function, size_t bytes, cl_int *status)
{
    note("FAULT_TALLY", function);
    size_t limit = setting("FAULT_ABOVE");
    if (!is_due(function) && !(limit && bytes > limit))
        return CL_SUCCESS;
    note("FAULT_LOG", function);
    cl_int result = (cl_int)setting("FAULT_STATUS");
    if (status)
        *status = result;
    return result;
}

static bool is_first(cl_device_id device)
{
    cl_platform_id platform = NULL;
    cl_device_id first = NULL;
    REAL(clGetDeviceInfo)(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
    REAL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &first, NULL);
    return device == first;
}

/* The bodies of functions that return a status, and of those that return an object. */
#define FAIL_OR_DO(name, ...)                                                                      \
    cl_int failure = fault(#name, 0, NULL);                                                        \
    return failure ? failure : REAL(name)(__VA_ARGS__)
#define FAIL_OR_MAKE(name, bytes, ...)                                                             \
    return fault(#name, bytes, status) ? NULL : REAL(name)(__VA_ARGS__, status)

#define EVENTS cl_uint waits, const cl_event *wait_list, cl_event *event
#define SAME_EVENTS waits, wait_list, event

cl_context clCreateContext(const cl_context_properties *properties, cl_uint count,
                           const cl_device_id *devices,
                           void (*notify)(const char *, const void *, size_t, void *), void *user,
                           cl_int *status)
{
    FAIL_OR_MAKE(clCreateContext, 0, properties, count, devices, notify, user);
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int *status)
{
    FAIL_OR_MAKE(clCreateCommandQueue, 0, context, device, properties);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t bytes, void *data,
                      cl_int *status)
{
    FAIL_OR_MAKE(clCreateBuffer, bytes, context, flags, bytes, data);
}

/* Its size is reckoned at four bytes a sample. */
cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                     const cl_image_desc *shape, void *data, cl_int *status)
{
    FAIL_OR_MAKE(clCreateImage, 4 * shape->image_width * shape->image_height, context, flags,
                 format, shape, data);
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **sources,
                                     const size_t *lengths, cl_int *status)
{
    FAIL_OR_MAKE(clCreateProgramWithSource, 0, context, count, sources, lengths);
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id *devices,
                                     const size_t *lengths, const unsigned char **binaries,
                                     cl_int *statuses, cl_int *status)
{
    FAIL_OR_MAKE(clCreateProgramWithBinary, 0, context, count, devices, lengths, binaries,
                 statuses);
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                      const char *options, void (*notify)(cl_program, void *), void *user)
{
    FAIL_OR_DO(clBuildProgram, program, count, devices, options, notify, user);
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *status)
{
    FAIL_OR_MAKE(clCreateKernel, 0, program, name);
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t bytes, const void *value)
{
    FAIL_OR_DO(clSetKernelArg, kernel, index, bytes, value);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint axes,
                              const size_t *offset, const size_t *items, const size_t *group,
                              EVENTS)
{
    static _Atomic(cl_context) lost;
    cl_context context = NULL;
    REAL(clGetCommandQueueInfo)(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL);
    if (context == lost) {
        note("FAULT_LOG", "lost");
        return (cl_int)setting("FAULT_STATUS");
    }
    cl_int failure = fault("clEnqueueNDRangeKernel", 0, NULL);
    if (failure && setting("FAULT_LOSS"))
        lost = context;
    return failure ? failure
                   : REAL(clEnqueueNDRangeKernel)(queue, kernel, axes, offset, items, group,
                                                  SAME_EVENTS);
}

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool wait, cl_map_flags flags,
                         size_t offset, size_t bytes, EVENTS, cl_int *status)
{
    FAIL_OR_MAKE(clEnqueueMapBuffer, 0, queue, buffer, wait, flags, offset, bytes, SAME_EVENTS);
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem buffer, void *data, EVENTS)
{
    FAIL_OR_DO(clEnqueueUnmapMemObject, queue, buffer, data, SAME_EVENTS);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool wait, size_t offset,
                           size_t bytes, void *to, EVENTS)
{
    cl_device_id device = NULL;
    REAL(clGetCommandQueueInfo)(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, NULL);
    if (setting("FAULT_WRONG") && is_first(device)) {
        cl_int status =
            REAL(clEnqueueReadBuffer)(queue, buffer, CL_TRUE, offset, bytes, to, SAME_EVENTS);
        *(char *)to ^= 1;
        return status;
    }
    FAIL_OR_DO(clEnqueueReadBuffer, queue, buffer, wait, offset, bytes, to, SAME_EVENTS);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool wait, size_t offset,
                            size_t bytes, const void *from, EVENTS)
{
    FAIL_OR_DO(clEnqueueWriteBuffer, queue, buffer, wait, offset, bytes, from, SAME_EVENTS);
}

cl_int clEnqueueWriteImage(cl_command_queue queue, cl_mem image, cl_bool wait, const size_t *origin,
                           const size_t *region, size_t pitch, size_t plane_pitch, const void *from,
                           EVENTS)
{
    FAIL_OR_DO(clEnqueueWriteImage, queue, image, wait, origin, region, pitch, plane_pitch, from,
               SAME_EVENTS);
}

/* A device that has failed runs nothing more, so the work is over either way. */
cl_int clFinish(cl_command_queue queue)
{
    cl_int status = REAL(clFinish)(queue);
    fault("clFinish", 0, &status);
    return status;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info what, size_t size, void *answer,
                       size_t *answer_size)
{
    cl_int status = fault("clGetDeviceInfo", 0, NULL);
    if (!status)
        status = REAL(clGetDeviceInfo)(device, what, size, answer, answer_size);
    if (what == CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE && answer && setting("FAULT_NO_DOUBLE"))
        memset(answer, 0, size);
    if (status || !answer || !(setting("FAULT_OLD") || setting("FAULT_WRONG")) || !is_first(device))
        return status;
    if (what == CL_DEVICE_TYPE)
        *(cl_device_type *)answer = CL_DEVICE_TYPE_GPU;
    if (what == (setting("FAULT_OLD") ? CL_DEVICE_VERSION : CL_DRIVER_VERSION))
        snprintf(answer, size, "OpenCL 1.1 Mesa");
    return status;
}

#define QUESTION size_t size, void *answer, size_t *answer_size
#define SAME_QUESTION size, answer, answer_size

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id *platforms, cl_uint *count)
{
    FAIL_OR_DO(clGetPlatformIDs, room, platforms, count);
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info what, QUESTION)
{
    FAIL_OR_DO(clGetPlatformInfo, platform, what, SAME_QUESTION);
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room,
                      cl_device_id *devices, cl_uint *count)
{
    FAIL_OR_DO(clGetDeviceIDs, platform, type, room, devices, count);
}

cl_int clGetSupportedImageFormats(cl_context context, cl_mem_flags flags, cl_mem_object_type type,
                                  cl_uint room, cl_image_format *formats, cl_uint *count)
{
    FAIL_OR_DO(clGetSupportedImageFormats, context, flags, type, room, formats, count);
}

cl_int clGetProgramInfo(cl_program program, cl_program_info what, QUESTION)
{
    FAIL_OR_DO(clGetProgramInfo, program, what, SAME_QUESTION);
}

cl_int clGetProgramBuildInfo(cl_program program, cl_device_id device, cl_program_build_info what,
                             QUESTION)
{
    const char *complaint = getenv("FAULT_COMPLAINT");
    if (!complaint || what != CL_PROGRAM_BUILD_LOG)
        return REAL(clGetProgramBuildInfo)(program, device, what, SAME_QUESTION);
    const size_t length = snprintf(answer, size, "%s", complaint);
    if (answer_size)
        *answer_size = length + 1;
    return CL_SUCCESS;
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                cl_kernel_work_group_info what, QUESTION)
{
    FAIL_OR_DO(clGetKernelWorkGroupInfo, kernel, device, what, SAME_QUESTION);
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void *pattern,
                           size_t pattern_bytes, size_t offset, size_t bytes, EVENTS)
{
    FAIL_OR_DO(clEnqueueFillBuffer, queue, buffer, pattern, pattern_bytes, offset, bytes,
               SAME_EVENTS);
}

cl_int clEnqueueFillImage(cl_command_queue queue, cl_mem image, const void *colour,
                          const size_t *origin, const size_t *region, EVENTS)
{
    FAIL_OR_DO(clEnqueueFillImage, queue, image, colour, origin, region, SAME_EVENTS);
}
