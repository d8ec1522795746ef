/* Finding the angle of the lines on a page. */
#ifndef HT_PLUGINS_SKEW_H
#define HT_PLUGINS_SKEW_H

#include <halotile/plugin.h>

typedef struct ht_skew {
    double degrees;  /* the anticlockwise turn that makes the lines level */
    double contrast; /* how many times better they line up there than at a typical angle */
} ht_skew;

/* Looks up to `most` degrees either way. An image without lines has an angle of 0, and so has any
 * image while the core only checks the pipeline. Returns false after a refusal. */
bool ht_find_skew(ht_step *step, const ht_image *image, double most, ht_skew *skew);

#endif
