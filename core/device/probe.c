/* Runs a trivial kernel after a failure, to tell a device that has broken down from one that was
 * only given work that it cannot do. */
#include "device/device.h"

bool ht_device_responds(ht_device *device)
{
    static const char source[] = "kernel void echo(int word, global int *to) { *to = word; }";
    const int32_t word = 1;
    int32_t echo = 0;
    ht_program *program = ht_device_program(device, source, NULL);
    ht_queue *queue = program ? ht_queue_new(device, NULL) : NULL;
    ht_kernel *kernel = queue ? ht_queue_kernel(queue, program, "echo", NULL) : NULL;
    ht_memory *to = kernel ? ht_buffer_new(queue, sizeof echo, NULL) : NULL;
    const ht_launch launch = {kernel, "probe", &word, 1, &to, 1, {1, 1, 1}, {1, 1}};
    bool done = to && ht_queue_launch(queue, &launch, NULL) &&
                ht_queue_read(queue, to, 0, sizeof echo, &echo, NULL) &&
                ht_queue_finish(queue, NULL);
    ht_queue_free(queue);
    return done && echo == word;
}
