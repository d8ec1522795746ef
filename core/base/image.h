/* Small facts about an image's description, which the graph and the file formats both need. */
#ifndef HT_BASE_IMAGE_H
#define HT_BASE_IMAGE_H

#include <halotile/plugin.h>
#include <math.h>

/* How many bands the colour model takes. */
static inline int ht_colour_bands(ht_colour colour)
{
    return colour == HT_CMYK ? 4 : colour == HT_RGB || colour == HT_LAB ? 3 : 1;
}

/* Whether a GIS can put the image on a map. */
static inline bool ht_image_is_placed(const ht_image *image)
{
    return image->georeferenced || image->control_points;
}

/* Changes *width and *height from the size of an input's pixel to the size of a pixel after
 * resampling by `map`, which is an ht_pass.map. */
static inline void ht_map_respace(const double map[6], double *width, double *height)
{
    double old_width = *width;
    *width = hypot(map[1] * old_width, map[4] * *height);
    *height = hypot(map[2] * old_width, map[5] * *height);
}

#endif
