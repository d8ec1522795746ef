/* The neighbourhood of a rank or morphological filter. */
#ifndef HT_PLUGINS_WINDOW_H
#define HT_PLUGINS_WINDOW_H

#include <halotile/plugin.h>

#define HT_MAX_RANK_RADIUS 255

/* A square or a disk, in each plane within `radius_z`. */
typedef struct ht_window {
    int radius, radius_z;
    bool disk;
} ht_window;

#define HT_RADIUS_PARAM(limit)                                                                     \
    {                                                                                              \
        .name = "radius", .kind = HT_INTEGER, .max = (limit),                                      \
        .help = "how far the window reaches from its centre, in pixels"                            \
    }
#define HT_RADIUS_Z_PARAM(limit)                                                                   \
    {                                                                                              \
        .name = "radius_z", .kind = HT_INTEGER, .preset = "0", .max = (limit),                     \
        .help = "how far the window reaches along z, in planes"                                    \
    }
#define HT_SHAPE_PARAM                                                                             \
    {                                                                                              \
        .name = "shape", .kind = HT_CHOICE, .preset = "square", .choices = "square, disk",         \
        .help = "the window's shape in each plane"                                                 \
    }

/* The parameters that ht_window_of reads. */
#define HT_WINDOW_PARAMS(limit) HT_RADIUS_PARAM(limit), HT_SHAPE_PARAM, HT_RADIUS_Z_PARAM(limit)

/* Refuses `param`, which reaches along z, if the first input has one plane along z. Returns false
 * after that. */
bool ht_require_depth(ht_step *step, const char *param);

/* The step's `radius_z`, or 0 after a refusal. */
int ht_radius_z(ht_step *step);

ht_window ht_window_of(ht_step *step);

/* How far the window reaches along the row or column at `offset` from its centre, or -1. */
int ht_window_reach(ht_window window, int offset);

int64_t ht_window_samples(ht_window window);

#endif
