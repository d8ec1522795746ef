/* Small facts about an image's description, which the graph and the file formats both need. */
#ifndef HT_BASE_IMAGE_H
#define HT_BASE_IMAGE_H

#include <halotile/plugin.h>

/* How many bands the colour model takes. */
static inline int ht_colour_bands(ht_colour colour)
{
    return colour == HT_CMYK ? 4 : colour == HT_RGB || colour == HT_LAB ? 3 : 1;
}

/* As reports and metadata spell it. */
static inline const char *ht_colour_name(ht_colour colour)
{
    static const char *const names[] = {"gray", "rgb", "palette", "cmyk", "lab"};
    return names[colour];
}

/* Whether a GIS can put the image on a map. */
static inline bool ht_image_is_placed(const ht_image *image)
{
    return image->georeferenced || image->control_points;
}

#endif
