/* Calls the machine code that PoCL has compiled for a kernel, on the calling thread. A launch
 * through the driver costs two thread switches, and the driver's start 45 ms and 70 MB. */
#ifndef HT_DEVICE_POCL_DIRECT_H
#define HT_DEVICE_POCL_DIRECT_H

#include "device/internal.h"

/* Whether this device's kernels may be called so. */
bool ht_direct_suits(const ht_device *device);

/* Puts the code of one kernel in the cache on disk. `binary` is its program's, as PoCL gives it. */
bool ht_direct_store(const char *program_key, const char *kernel, GBytes *binary);

/* Returns NULL if the cache lacks that code, or it cannot be loaded. */
ht_direct_kernel *ht_direct_load(const char *program_key, const char *kernel);
void ht_direct_free(ht_direct_kernel *kernel);

/* Whether the calling thread has about as much stack as the driver's threads have. */
bool ht_direct_has_stack(void);

/* Runs the launch to its end. Its groups have one work-item, and its buffers are the host's. */
void ht_direct_call(const ht_direct_kernel *kernel, const ht_launch *launch);

#endif
