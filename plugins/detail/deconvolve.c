#include "../common/gaussian.h"
#include "../common/straight.h"
#include "detail.h"
#include "psf.h"

enum { FORWARD, BACKWARD };

/* After the first iteration, a voxel expects at least the sum of the squared weights times the
 * light that it got. This leaves a wide margin below that. */
#define MARGIN 1e-3

/* A point spread function: a Gaussian, unless it `has_matrix`. */
typedef struct spread {
    bool has_matrix;
    double sigmas[HT_AXIS_COUNT];
    ht_correlation directions[2];
    double least; /* as the pass `ratio` takes it */
} spread;

static bool read_matrix(ht_step *step, spread *psf)
{
    ht_matrix matrix;
    if (!ht_psf_read(step, &matrix))
        return false;
    for (int64_t i = 0; i < ht_matrix_count(&matrix) * matrix.sets; i++)
        psf->least += MARGIN * matrix.weights[i] * matrix.weights[i] / matrix.sets;
    /* To spread light is to correlate with the function turned about its centre. */
    return ht_correlation_prepare(step, &matrix, 1, &psf->directions[BACKWARD]) &&
           ht_matrix_turn(step, &matrix) &&
           ht_correlation_prepare(step, &matrix, 1, &psf->directions[FORWARD]);
}

static bool read_spread(ht_step *step, spread *psf)
{
    const bool has_sigma = step->arg(step, "sigma")->given || step->arg(step, "sigma_z")->given ||
                           step->arg(step, "sigma_t")->given;
    *psf = (spread){.has_matrix = ht_psf_is_given(step)};
    if (!ht_psf_check_keys(step))
        return false;
    if (psf->has_matrix && has_sigma)
        return step->refuse(step, step->arg(step, "psf")->given ? "psf" : "na",
                            "a psf takes the place of sigma and sigma_z; give one or the other");
    if (!psf->has_matrix && !has_sigma)
        return step->refuse(step, NULL,
                            "it needs the blur to undo; give sigma, or a file as psf, or na");
    ht_lengths_of(step, "sigma", true, psf->sigmas);
    return !psf->has_matrix || read_matrix(step, psf);
}

static const ht_image *blur(ht_step *step, const ht_image *input, const spread *psf, int direction)
{
    return psf->has_matrix ? ht_correlate(step, input, &psf->directions[direction], HT_AVERAGE)
                           : ht_gaussian(step, input, psf->sigmas, HT_TRUNCATE);
}

static const ht_image *find_ratio(ht_step *step, const ht_image *observed, const ht_image *estimate,
                                  const spread *psf, bool is_first)
{
    if (is_first && step->border != HT_BORDER_CONSTANT)
        return ht_detail_pass(step, (ht_pass){.name = "positive", .inputs = {observed}});
    return ht_detail_pass(step, (ht_pass){.name = "ratio",
                                          .inputs = {observed, blur(step, estimate, psf, FORWARD)},
                                          .constants = {{"least", is_first ? 0 : psf->least}}});
}

static const ht_image *build(ht_step *step)
{
    step->declare(step, HT_MIXES_VALUES | (step->arg(step, "psf")->given ? 0 : HT_ANY_ORIENTATION));
    spread psf;
    if (!read_spread(step, &psf))
        return NULL;
    const int iterations = (int)step->arg(step, "iterations")->number;
    const ht_image *observed = ht_straight(step, step->inputs[0]);
    const ht_image *estimate =
        ht_detail_pass(step, (ht_pass){.name = "flat", .inputs = {observed}});
    for (int done = 1; done <= iterations && estimate; done++) {
        const ht_image *ratio = find_ratio(step, observed, estimate, &psf, done == 1);
        /* The first input only gives the result its alpha, in the form that the step's input has.
         */
        const ht_image *like =
            done == iterations && observed != step->inputs[0] ? step->inputs[0] : estimate;
        estimate = ht_detail_pass(
            step, (ht_pass){.name = "update",
                            .flags = HT_WIDENS,
                            .inputs = {like, estimate, blur(step, ratio, &psf, BACKWARD)}});
    }
    return estimate;
}

static const ht_param params[] = {
    {.name = "sigma",
     .optional = true,
     .max = 4096,
     .quantity = HT_LENGTH,
     .help = "the standard deviation of a Gaussian blur to undo, in pixels"},
    HT_STACK_SIGMA_PARAMS,
    HT_PSF_PARAMS("sigma"),
    {.name = "iterations",
     .kind = HT_INTEGER,
     .preset = "10",
     .min = 1,
     .max = 1000,
     .help = "more give a sharper result, with more noise"},
    {0},
};

const ht_filter ht_deconvolve_filter = {
    .name = "deconvolve",
    .summary = "Richardson-Lucy deconvolution",
    .help = "Give one of `sigma`, `psf` and `na`. It starts from a flat image, and negative "
            "samples count "
            "as 0. With `border=constant` and a psf of odd size, it matches scikit-image's "
            "`richardson_lucy`. Light gathers into high peaks, so the result is widened to floats, "
            "unless it is a colour picture.\n\n"
            "The psf is scaled to a sum of 1, and its centre is at half its size, rounded down. If "
            "both files state their voxel size, the psf is resampled to the image's, or refused if "
            "it is over a quarter coarser.\n\nFrom `na`, a psf is computed at the image's voxel "
            "size, by scalar diffraction with no aberrations. It reaches 4 dark rings from the "
            "centre along z, and takes in the cone of light there. For a confocal it is squared, "
            "as for a closed pinhole, and reaches 2 rings." HT_FOURIER_HELP,
    .params = params,
    .build = build,
};
