/* The module around VkFFT, which writes OpenCL kernels for Fourier transforms. It is a module
 * because it is as large as the rest of the library, and few jobs need it. */
#ifndef HT_DEVICE_VKFFT_H
#define HT_DEVICE_VKFFT_H

#include "device/internal.h"

typedef struct ht_vkfft ht_vkfft;

/* Each status is 0, or VkFFT's number for the error. */
typedef struct ht_vkfft_table {
    int (*open)(cl_platform_id platform, cl_device_id device, cl_context context,
                const ht_transform_shape *shape, ht_vkfft **opened);
    /* One thread at a time. It only enqueues the kernels. */
    int (*run)(ht_vkfft *self, cl_command_queue queue, cl_mem buffer, int64_t offset, bool inverse);
    void (*close)(ht_vkfft *self);
} ht_vkfft_table;

#endif
