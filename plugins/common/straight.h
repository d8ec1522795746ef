#ifndef HT_PLUGINS_STRAIGHT_H
#define HT_PLUGINS_STRAIGHT_H

#include <halotile/plugin.h>

/* The image with colours that are not premultiplied. HT_KEEP_ALPHA does this for the first input of
 * a pass alone, so a filter makes the other inputs from this one. */
const ht_image *ht_straight(ht_step *step, const ht_image *image);

#endif
