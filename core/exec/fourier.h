/* Runs a stage by Fourier transforms: with pocketfft on a CPU, and with VkFFT on any other device.
 */
#ifndef HT_EXEC_FOURIER_H
#define HT_EXEC_FOURIER_H

#include "exec/launch.h"

/* The host's transform, from the module that suits this processor. */
ht_fourier *ht_fourier_on_host(GError **error);

/* Enqueues all that comes before the stage's own kernel. On a CPU, kernels must have the arena. */
bool ht_fourier_correlate(const ht_launching *launching, const ht_task *task, GError **error);

#endif
