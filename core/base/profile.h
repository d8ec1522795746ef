/* What planning and code generation need to know of a device. */
#ifndef HT_BASE_PROFILE_H
#define HT_BASE_PROFILE_H

#include <halotile/plugin.h>

typedef struct ht_profile {
    const char *name;
    const char *vendor; /* by the platform: nvidia, amd, intel, apple, pocl, mesa or other */
    bool gpu;           /* if not, it shares the host's memory and cores */
    bool has_double;
    bool one_thread; /* its driver crashes if two threads use it at once */
    int64_t memory, max_allocation, local_memory;
    int max_group; /* work-items in a group */
    /* A bit, 1 << type, for each ht_type that it can read and write as an image of one channel. */
    unsigned image_types;
    int64_t max_image_width, max_image_height;
    int max_read_images; /* for one kernel */

    /* Its settings: from config/devices.ini, or tuned. */
    bool prefer_images;
    int vector_bytes;   /* that a work-item computes at once; 0: one lane */
    int64_t tile_bytes; /* the working memory of a tile beyond which larger tiles stop paying */
    ht_size group;      /* the work-group to start from */
    int untuned_vector_bytes;
} ht_profile;

static inline bool ht_profile_has_images(const ht_profile *profile)
{
    return profile->image_types >> HT_FLOAT32 & 1;
}

#endif
