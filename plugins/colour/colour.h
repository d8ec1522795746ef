/* What the colour filters share. */
#ifndef HT_PLUGINS_COLOUR_H
#define HT_PLUGINS_COLOUR_H

#include <halotile/plugin.h>

extern const ht_filter ht_bands_filter, ht_stack_filter, ht_gray_filter, ht_mix_filter,
    ht_colorspace_filter, ht_colormap_filter, ht_blend_filter, ht_stains_filter, ht_ndi_filter,
    ht_pansharpen_filter;

/* The parameter that ht_mark_bands reads. */
#define HT_AS_PARAM                                                                                \
    {                                                                                              \
        .name = "as", .kind = HT_CHOICE, .preset = "auto", .choices = "auto, gray, rgb, rgba",     \
        .help = "what the output says of its bands; gray is plain data, without alpha"             \
    }

/* How many bands are not alpha. */
static inline int ht_data_bands(const ht_image *image)
{
    return image->bands - (image->alpha >= 0);
}

/* Where the nth band that is not alpha lies. */
static inline int ht_data_band(const ht_image *image, int nth)
{
    return nth + (image->alpha >= 0 && nth >= image->alpha);
}

/* Whether the image's type would lose the shadows of linear light. */
static inline bool ht_is_too_coarse_for_light(const ht_image *image)
{
    return image->type < HT_FLOAT16 && image->white < INT16_MAX;
}

/* Whether a profile other than sRGB describes the image's colours. */
bool ht_has_own_colours(const ht_image *image);

/* Each of the rest returns NULL, false or -1 after a refusal. */

/* The band, from 0, that a user's `number` in `param` means. */
int ht_band_index(ht_step *step, const char *param, const ht_image *image, double number);

/* Applies the step's `as` to its result, which may be NULL. */
ht_image *ht_mark_bands(ht_step *step, ht_image *result);

/* Refuses an image that has no colour model, unless it has three bands that can stand for RGB. */
bool ht_check_colours(ht_step *step, const ht_image *image);

/* CMYK, Lab and the colours of a profile become sRGB, palette indices are refused, and any other
 * image is itself. */
const ht_image *ht_as_srgb(ht_step *step, const ht_image *image);

/* The same, but RGB and gray stay in the space of their profile. */
const ht_image *ht_as_rgb(ht_step *step, const ht_image *image);

/* ht_check_colours, and then ht_as_srgb. */
const ht_image *ht_need_rgb(ht_step *step, const ht_image *image);

/* Returns the determinant. If that is 0, `inverse` means nothing. */
double ht_invert(const double matrix[3][3], double inverse[3][3]);

/* The text of kernels/colour/space.cl. */
extern const char ht_space_source[];

/* Adds a pass of it that leaves alpha alone. */
ht_image *ht_space_pass(ht_step *step, ht_pass pass);

#endif
