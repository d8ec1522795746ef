/* Moving each frame of a time series by a shift of its own. */
#ifndef HT_PLUGINS_SHIFT_H
#define HT_PLUGINS_SHIFT_H

#include "geometry.h"

/* The part of an image that a result shows before any frame is moved. */
typedef struct ht_frame_window {
    int64_t start[2], size[2];
} ht_frame_window;

static inline ht_frame_window ht_whole_frame(const ht_image *image)
{
    return (ht_frame_window){.size = {image->width, image->height}};
}

/* Pixel (x, y) of the result's frame t is the image at (x + drift[2 t], y + drift[2 t + 1]), from
 * the window's start. Beyond the image's edge it is `fill`, which has a value for each band as from
 * ht_read_fill; if that is NULL, the edge is repeated. NULL after a refusal. */
const ht_image *ht_shift_frames(ht_step *step, const ht_image *image, ht_frame_window window,
                                const double *drift, ht_kernel kernel, const double *fill);

#endif
