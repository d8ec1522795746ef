/* The neighbourhood of a rank or morphological filter. */
#ifndef HT_PLUGINS_WINDOW_H
#define HT_PLUGINS_WINDOW_H

#include <halotile/plugin.h>

#define HT_MAX_RANK_RADIUS 255
#define HT_MAX_STACK_RADIUS 65535

enum { HT_ALONG_X, HT_ALONG_Y, HT_ALONG_Z, HT_ALONG_T, HT_AXIS_COUNT };

/* A rectangle or an ellipse, in each plane within the radii along z and t. The first two radii
 * differ only for a length on pixels that are not square. */
typedef struct ht_window {
    int radii[HT_AXIS_COUNT];
    bool disk;
} ht_window;

#define HT_RADIUS_PARAM(limit)                                                                     \
    {                                                                                              \
        .name = "radius", .kind = HT_INTEGER, .max = (limit), .quantity = HT_LENGTH,               \
        .help = "how far the window reaches from its centre, in pixels"                            \
    }
#define HT_STACK_RADIUS_PARAMS                                                                     \
    {.name = "radius_z",                                                                           \
     .kind = HT_INTEGER,                                                                           \
     .preset = "0",                                                                                \
     .max = HT_MAX_STACK_RADIUS,                                                                   \
     .quantity = HT_LENGTH_Z,                                                                      \
     .help = "how far the window reaches along z, in planes"},                                     \
    {                                                                                              \
        .name = "radius_t", .kind = HT_INTEGER, .preset = "0", .max = HT_MAX_STACK_RADIUS,         \
        .quantity = HT_DURATION, .help = "how far the window reaches along t, in frames"           \
    }
#define HT_SHAPE_PARAM                                                                             \
    {                                                                                              \
        .name = "shape", .kind = HT_CHOICE, .preset = "square", .choices = "square, disk",         \
        .help = "the window's shape in each plane"                                                 \
    }

/* The parameters that ht_window_of reads. */
#define HT_WINDOW_PARAMS(limit) HT_RADIUS_PARAM(limit), HT_SHAPE_PARAM, HT_STACK_RADIUS_PARAMS

/* Refuses `param`, which reaches along z or t, if the first input has one plane along that axis.
 * Returns false after that. */
bool ht_require_planes(ht_step *step, const char *param, int axis);

/* Refuses the step unless its first input is a time series. Returns false after that. */
bool ht_require_frames(ht_step *step);

/* The lengths of the step's parameter `name` along x and y and, if `stacked`, those of NAME_z and
 * NAME_t. A length along an axis that the input lacks is refused, and is then 0. */
void ht_lengths_of(ht_step *step, const char *name, bool stacked, double lengths[HT_AXIS_COUNT]);

/* The same for a parameter of whole numbers, as a rectangle. */
ht_window ht_box_of(ht_step *step, const char *name, bool stacked);

ht_window ht_window_of(ht_step *step);

/* How far the window reaches along x or y, at `offset` from its centre along the other, or -1. */
int ht_window_reach(ht_window window, int axis, int offset);

int64_t ht_window_planes(ht_window window);
int64_t ht_window_samples(ht_window window);

static inline void ht_set_halo(ht_pass *pass, int axis, int radius)
{
    int *halo[HT_AXIS_COUNT] = {&pass->halo.x, &pass->halo.y, &pass->halo.z, &pass->halo_t};
    *halo[axis] = radius;
}

static inline int64_t ht_size_along(const ht_image *image, int axis)
{
    const int64_t sizes[HT_AXIS_COUNT] = {image->width, image->height, image->depth, image->frames};
    return sizes[axis];
}

#endif
