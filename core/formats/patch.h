/* A patch is a part of an image that has one place on the ground, and is resampled as a whole. An
 * ordinary image is one patch. Files that are joined before they are resampled make a patch for
 * each grid that they lie on, and the joined image has those patches one below another. */
#ifndef HT_FORMATS_PATCH_H
#define HT_FORMATS_PATCH_H

#include "formats/format.h"

typedef struct ht_patch {
    const char *path; /* of its first file */
    ht_region region; /* where it lies in the image */
    /* Only its size, place, system and `classes` count. */
    ht_image image;
    GBytes *control; /* NULL, or what ht_geotiff_of_control gives, if that alone places it */
} ht_patch;

/* A patch of the whole input, which must outlive it. The caller frees `control`. It fails if the
 * input has no place. */
bool ht_patch_of(ht_patch *patch, const char *path, const ht_input *input, GError **error);

/* The array of ht_patch of a joined reader whose keys ask for another grid, or else NULL. */
const GArray *ht_join_patches(const ht_reader *reader);

#endif
