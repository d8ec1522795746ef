/* What planning and code generation need to know of a device. */
#ifndef HT_BASE_PROFILE_H
#define HT_BASE_PROFILE_H

#include <halotile/plugin.h>

typedef struct ht_profile {
    const char *name;
    const char *vendor; /* of the platform: nvidia, amd, intel, apple, pocl, mesa or other */
    bool gpu;           /* if not, it shares the host's memory and cores */
    bool has_double;
    bool one_thread; /* its driver crashes if two threads use it at once */
    int64_t memory, max_allocation, local_memory;
    int max_group; /* work-items in a group */
    /* Has the bit 1 << type for each ht_type that an OpenCL image of one channel can hold. */
    unsigned image_types;
    int64_t max_image_width, max_image_height;
    int max_read_images; /* for one kernel */

    /* These are chosen rather than measured: by config/devices.ini, or by tuning. */
    bool prefer_images;
    int vector_bytes;         /* how much a work-item computes at once; 0: one sample */
    int64_t tile_bytes;       /* the working memory beyond which a larger tile is no faster */
    ht_size group;            /* the first work-group size to try */
    int untuned_vector_bytes; /* `vector_bytes` before any tuning */
} ht_profile;

static inline bool ht_profile_has_images(const ht_profile *profile)
{
    return profile->image_types >> HT_FLOAT32 & 1;
}

/* Whether tiles go in OpenCL images when the `storage` option leaves the choice open. */
static inline bool ht_profile_wants_images(const ht_profile *profile)
{
    return profile->prefer_images && ht_profile_has_images(profile);
}

#endif
