/* One worker's queue and memory on a device. */
#ifndef HT_SWEEP_SLOT_H
#define HT_SWEEP_SLOT_H

#include "device/device.h"
#include "plan/tiling.h"

typedef struct ht_slot {
    ht_device *device; /* NULL for a sweep that only copies */
    ht_queue *queue;
    ht_memory *arena;
    void *host; /* what ht_place.host_offset counts from */
    int64_t arena_bytes, staging_bytes;
    GArray *shapes;    /* of ht_image_shape: the general layout's, then the clean one's */
    GPtrArray *images; /* of ht_memory, each made when first used */
} ht_slot;

ht_slot *ht_slot_new(ht_device *device, ht_layout *const layouts[HT_VARIANTS], GError **error);
void ht_slot_free(ht_slot *slot);

/* On the host and the device together, once all its images are made. */
int64_t ht_slot_bytes(const ht_slot *slot);

/* By how many bytes it is larger than what ht_slot_new would make; INT64_MAX if it would not do. */
int64_t ht_slot_excess(const ht_slot *slot, const ht_device *device,
                       ht_layout *const layouts[HT_VARIANTS]);

ht_memory *ht_slot_image(ht_slot *slot, int index, GError **error);

#endif
