/* In OpenCL, an integer that is divided by zero gives some value, and the kernel goes on. An x86
 * processor raises a signal instead, which PoCL catches for the kernels that it runs itself. */
#ifndef HT_DEVICE_POCL_DIVISION_H
#define HT_DEVICE_POCL_DIVISION_H

#include <stdbool.h>

/* While this is set, the calling thread skips such divisions. At any other time the signal goes
 * where it went before. */
void ht_divisions_forgive(bool forgive);

/* Set this while a driver starts, since LLVM and PoCL then take the signal over. It waits for the
 * threads that are in a kernel, and keeps others out. */
void ht_divisions_suspend(bool suspend);

#endif
