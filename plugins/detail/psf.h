/* A point spread function: measured and in a file, or computed from the optics. */
#ifndef HT_PLUGINS_PSF_H
#define HT_PLUGINS_PSF_H

#include "correlate.h"

/* clang-format off */
#define HT_PSF_PARAMS(other)                                                                       \
    {.name = "psf", .kind = HT_FILE, .optional = true,                                             \
     .help = "in place of " other ", a TIFF of the point spread function, up to 255 a side, with " \
             "one channel or one for each"},                                                       \
    {.name = "na", .optional = true, .min = 0.01, .max = 2,                                        \
     .help = "in place of psf, the objective's numerical aperture, to compute one from"},          \
    {.name = "wavelength", .kind = HT_LIST, .optional = true, .quantity = HT_METRES,               \
     .help = "with na: that of the emitted light, in nm; or one for each channel"},                \
    {.name = "refractive_index", .optional = true, .min = 1, .max = 3,                             \
     .help = "with na, for a stack: that of the immersion, as 1, 1.33 or 1.518"},                  \
    {.name = "microscope", .kind = HT_CHOICE, .preset = "widefield",                               \
     .choices = "widefield, confocal", .help = "with na: the kind of microscope"},                 \
    {.name = "sheet", .optional = true, .min = 0.01, .max = 1e6, .quantity = HT_LENGTH_Z,          \
     .help = "with na: the thickness of a light sheet at half its brightness, in planes"}
/* clang-format on */

#define HT_FOURIER_HELP                                                                            \
    "\n\nA window of some hundreds of weights or more is applied by Fourier transforms, so its "   \
    "last bits depend on the tiles."

static inline bool ht_psf_is_given(ht_step *step)
{
    return step->arg(step, "psf")->given || step->arg(step, "na")->given;
}

/* Refuses a key that describes the optics, unless `na` is there too. Returns false after that. */
bool ht_psf_check_keys(ht_step *step);

/* The step's function, with no negative weight, at the voxel size of its input. Each set adds up
 * to 1. Returns false after a refusal. */
bool ht_psf_read(ht_step *step, ht_matrix *psf);

#endif
