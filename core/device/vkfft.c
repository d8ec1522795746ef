/* VkFFT keeps the addresses of its handles and sizes, so they lie beside it. */
#include "device/vkfft.h"

#define VKFFT_BACKEND 3 /* OpenCL */
#include <vkFFT.h>

struct ht_vkfft {
    VkFFTApplication application;
    cl_platform_id platform;
    cl_device_id device;
    cl_context context;
    cl_mem buffer;
    uint64_t bytes;
};

static int open_transform(cl_platform_id platform, cl_device_id device, cl_context context,
                          const ht_transform_shape *shape, ht_vkfft **opened)
{
    ht_vkfft *self = g_new0(ht_vkfft, 1);
    bool wide = shape->type == HT_FLOAT64;
    self->platform = platform;
    self->device = device;
    self->context = context;
    self->bytes = (shape->width + 2) * shape->height * shape->planes *
                  (wide ? sizeof(double) : sizeof(float));
    /* A GPU's own sine is too coarse, so the factors come from a table. */
    const VkFFTConfiguration configuration = {.FFTdim = 2,
                                              .size = {shape->width, shape->height, 1},
                                              .numberBatches = shape->planes,
                                              .performR2C = 1,
                                              .doublePrecision = wide,
                                              .useLUT = 1,
                                              .specifyOffsetsAtLaunch = 1,
                                              .platform = &self->platform,
                                              .device = &self->device,
                                              .context = &self->context,
                                              .bufferSize = &self->bytes};
    VkFFTResult status = initializeVkFFT(&self->application, configuration);
    if (status == VKFFT_SUCCESS)
        *opened = self;
    else
        g_free(self);
    return status;
}

static int run(ht_vkfft *self, cl_command_queue queue, cl_mem buffer, int64_t offset, bool inverse)
{
    self->buffer = buffer;
    VkFFTLaunchParams launch = {
        .commandQueue = &queue, .buffer = &self->buffer, .bufferOffset = offset};
    return VkFFTAppend(&self->application, inverse ? 1 : -1, &launch);
}

static void close_transform(ht_vkfft *self)
{
    deleteVkFFT(&self->application);
    g_free(self);
}

__attribute__((visibility("default")))
const ht_vkfft_table ht_module_table = {open_transform, run, close_transform};
