/* A workspace is one worker's command queue and tile memory on a device. */
#ifndef HT_EXEC_WORKSPACE_H
#define HT_EXEC_WORKSPACE_H

#include "device/device.h"
#include "plan/tiles/tiling.h"

typedef struct ht_workspace {
    ht_device *device; /* NULL for a sweep that only copies */
    ht_queue *queue;
    ht_memory *arena;
    void *host; /* what ht_place.host_offset counts from */
    int64_t arena_bytes, staging_bytes;
    GArray *shapes;    /* of ht_image_shape: the general layout's, then the clean one's */
    GPtrArray *images; /* of ht_memory, each made when first used */
} ht_workspace;

ht_workspace *ht_workspace_new(ht_device *device, ht_layout *const layouts[HT_VARIANTS],
                               GError **error);
void ht_workspace_free(ht_workspace *workspace);

/* On the host and the device together, once all its images are made. */
int64_t ht_workspace_bytes(const ht_workspace *workspace);

/* By how many bytes it is larger than what ht_workspace_new would make; INT64_MAX if it would not
 * do. */
int64_t ht_workspace_excess(const ht_workspace *workspace, const ht_device *device,
                            ht_layout *const layouts[HT_VARIANTS]);

ht_memory *ht_workspace_image(ht_workspace *workspace, int index, GError **error);

#endif
