#include "../common/gaussian.h"
#include "../common/straight.h"
#include "detail.h"
#include "psf.h"

enum { FORWARD, BACKWARD };

/* A point spread function: a Gaussian, unless it is `measured`. */
typedef struct spread {
    bool measured;
    double sigma, sigma_z;
    ht_correlation directions[2];
} spread;

static bool read_psf(ht_step *step, spread *psf)
{
    ht_matrix matrix;
    if (!ht_psf_read(step, &matrix))
        return false;
    int64_t count = ht_matrix_count(&matrix);
    double *weights = step->allocate(step, count, sizeof *weights);
    if (!weights)
        return false;
    /* To spread light is to correlate with the function turned about its centre. */
    ht_matrix turned = matrix;
    for (int64_t i = 0; i < count; i++)
        weights[i] = matrix.weights[count - 1 - i];
    for (int axis = 0; axis < 3; axis++)
        turned.centre[axis] = matrix.size[axis] - 1 - matrix.centre[axis];
    turned.weights = weights;
    return ht_correlation_prepare(step, &turned, &psf->directions[FORWARD]) &&
           ht_correlation_prepare(step, &matrix, &psf->directions[BACKWARD]);
}

static const ht_image *blur(ht_step *step, const ht_image *input, const spread *psf, int direction)
{
    return psf->measured ? ht_correlate(step, input, &psf->directions[direction], 1, HT_AVERAGE)
                         : ht_gaussian(step, input, psf->sigma, psf->sigma_z, HT_TRUNCATE);
}

static const ht_image *build(ht_step *step)
{
    step->declare(step, HT_MIXES_VALUES | (step->arg(step, "psf")->given ? 0 : HT_ANY_ORIENTATION));
    const ht_arg *sigma = step->arg(step, "sigma"), *sigma_z = step->arg(step, "sigma_z");
    spread psf = {.measured = step->arg(step, "psf")->given,
                  .sigma = sigma->number,
                  .sigma_z = sigma_z->number};
    if (psf.measured && (sigma->given || sigma_z->given))
        return step->refuse(step, "psf",
                            "psf takes the place of sigma and sigma_z; give one or the other");
    if (!psf.measured && !sigma->given)
        return step->refuse(step, NULL, "it needs the blur to undo; give sigma, or a file as psf");
    if (psf.measured && !read_psf(step, &psf))
        return NULL;

    const ht_image *observed = ht_straight(step, step->inputs[0]);
    const ht_image *estimate =
        ht_detail_pass(step, (ht_pass){.name = "flat", .inputs = {observed}});
    for (int left = (int)step->arg(step, "iterations")->number; left > 0 && estimate; left--) {
        const ht_image *ratio = ht_detail_pass(
            step,
            (ht_pass){.name = "ratio", .inputs = {observed, blur(step, estimate, &psf, FORWARD)}});
        estimate = ht_detail_pass(
            step, (ht_pass){.name = "update",
                            .flags = HT_WIDENS,
                            .inputs = {left > 1 ? observed : step->inputs[0], estimate,
                                       blur(step, ratio, &psf, BACKWARD)}});
    }
    return estimate;
}

static const ht_param params[] = {
    {.name = "sigma",
     .optional = true,
     .max = 4096,
     .help = "the standard deviation of a Gaussian blur to undo, in pixels"},
    {.name = "sigma_z", .preset = "0", .max = 4096, .help = "the same along z, in planes"},
    {.name = "psf",
     .kind = HT_FILE,
     .optional = true,
     .help = "in place of sigma, a TIFF of the point spread function, up to 255 a side"},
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
    .help = "Give either `sigma` or `psf`. It starts from a flat image, and negative samples count "
            "as 0. With `border=constant` and a psf of odd size, it matches scikit-image's "
            "`richardson_lucy`. Light gathers into high peaks, so the result is widened to floats, "
            "unless it is a colour picture.\n\n"
            "The psf is scaled to a sum of 1, and its centre is at half its size, rounded down. If "
            "both files state their voxel size, the psf is resampled to the image's, or refused if "
            "it is over a quarter coarser.",
    .params = params,
    .build = build,
};
