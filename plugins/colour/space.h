/* What the parts of the colorspace filter share. Every conversion goes by way of linear light with
 * the primaries of sRGB and the image's own white. Each pass returns NULL after a refusal. */
#ifndef HT_PLUGINS_SPACE_H
#define HT_PLUGINS_SPACE_H

#include "colour.h"

/* The white of Lab, in the order of the choices of `illuminant`. */
typedef enum ht_illuminant { HT_D50, HT_D65 } ht_illuminant;

/* From XYZ in which the illuminant is 1, 1, 1 to linear light in which it is `white`. */
void ht_light_from_xyz(ht_illuminant illuminant, double white, double matrix[3][3]);

/* The define that tells a pass how many of the first bands are colours. */
static inline ht_named ht_colours_define(const ht_image *image)
{
    return (ht_named){"COLOURS", image->colour == HT_RGB ? 3 : image->bands};
}

/* Adds a pass whose result is linear light, and marks it so. Gray stays gray, and all else is RGB:
 * from CMYK, with one band less. */
ht_image *ht_light_pass(ht_step *step, ht_pass pass);

/* Linear light by the image's profile, for which ht_has_own_colours must hold. For sRGB the
 * profile's black becomes 0, and integers are clipped to the gamut; for Lab, neither. */
ht_image *ht_apply_profile(ht_step *step, const ht_image *image, bool for_srgb);

/* Whether the image's type leaves open which value is white: floats, and integers over 8 bits. */
bool ht_needs_exposure(const ht_image *image);

/* Measures such an image, and scales it so that its white is the nominal one. If it has no white,
 * but light of a high dynamic range, that sets *is_hdr. */
const ht_image *ht_find_white(ht_step *step, const ht_image *image, bool *is_hdr);

/* Exposes linear light of a high dynamic range, and bends its highlights into the range of white.
 */
const ht_image *ht_tone_map(ht_step *step, const ht_image *image);

#endif
