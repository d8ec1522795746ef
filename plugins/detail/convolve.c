#include <float.h>
#include <math.h>

#include "../common/straight.h"
#include "correlate.h"
#include "detail.h"
#include "psf.h"

/* Typed weights such as 0.111 add up to 1 only roughly. */
#define UNIT_SUM_TOLERANCE 0.01

/* Whether the result is still the input's quantity, as after smoothing or sharpening. */
static bool keeps_quantity(ht_step *step)
{
    const ht_arg *matrix = step->arg(step, "matrix");
    double total = !matrix->given; /* A point spread function adds up to 1. */
    for (int64_t i = 0; i < matrix->count; i++)
        total += matrix->numbers[i];
    return step->arg(step, "offset")->number == 0 &&
           fabs(total / step->arg(step, "divisor")->number - 1) <= UNIT_SUM_TOLERANCE;
}

/* `alpha_from` gives the result its alpha. */
static const ht_image *scale(ht_step *step, const ht_image *alpha_from, const ht_image *sums,
                             double gain)
{
    double offset = step->arg(step, "offset")->number;
    bool apart = sums != alpha_from && step->inputs[0]->alpha >= 0, keeps = keeps_quantity(step);
    if (!sums || (!apart && keeps && gain == 1))
        return sums;
    ht_pass pass = {.name = "scale",
                    .flags = keeps ? 0 : HT_WIDENS | HT_NEW_UNITS,
                    .inputs = {apart ? alpha_from : sums, apart ? sums : NULL},
                    .defines = {{"RESULT", apart}},
                    .constants = {{"gain", gain}, {"offset", offset}}};
    return ht_detail_pass(step, pass);
}

static const ht_image *build(ht_step *step)
{
    step->declare(step, keeps_quantity(step) ? HT_ANY_SCALE : 0);
    const ht_image *input = step->inputs[0];
    double divisor = step->arg(step, "divisor")->number, total = 0;
    if (fabs(divisor) < FLT_MIN)
        return step->refuse(step, "divisor", "divisor cannot be 0; leave it out to divide by 1");
    ht_matrix matrix;
    if (!ht_psf_check_keys(step))
        return NULL;
    if (step->arg(step, "matrix")->given == ht_psf_is_given(step))
        return step->refuse(step, NULL,
                            "give its weights in one way: the key 'matrix', or psf, or na");
    if (ht_psf_is_given(step) ? !ht_psf_read(step, &matrix) || !ht_matrix_turn(step, &matrix)
                              : !ht_matrix_read(step, "matrix", &matrix))
        return NULL;
    bool negative = false;
    for (int64_t i = 0; i < ht_matrix_count(&matrix); i++) {
        negative |= matrix.weights[i] < 0;
        total += matrix.weights[i];
    }
    /* Alpha is averaged, whatever the weights add up to. */
    const bool cancels = negative || total == 0;
    double first_divisor = input->alpha >= 0 && !cancels ? total : divisor;
    ht_correlation correlation;
    if (!ht_correlation_prepare(step, &matrix, first_divisor, &correlation))
        return NULL;
    if (cancels)
        return scale(step, input,
                     ht_correlate(step, ht_straight(step, input), &correlation, HT_DIFFERENCE), 1);
    const ht_image *sums = ht_correlate(step, input, &correlation, HT_AVERAGE);
    return scale(step, sums, sums, first_divisor / divisor);
}

static const ht_param params[] = {
    {.name = "matrix",
     .kind = HT_LIST,
     .optional = true,
     .help = "the weights, one row a line, up to 255 x 255"},
    HT_PSF_PARAMS("matrix"),
    {.name = "divisor", .preset = "1", .help = "divides the weighted sum"},
    {.name = "offset", .preset = "0", .help = "is added last, in the image's units"},
    {0},
};

const ht_filter ht_convolve_filter = {
    .name = "convolve",
    .summary = "A weighted sum with your own matrix, or a blur by a point spread function",
    .help = "The matrix is applied as written, not flipped, as by SciPy's `correlate`. An even "
            "side has its centre just past the middle. A matrix with no negative weight leaves out "
            "invalid samples and weights by alpha. With any other, an invalid sample counts as the "
            "centre, and alpha is kept.\n\n"
            "If there is an offset, or the weights do not add up to the divisor, the result is "
            "widened to floats, unless it is a colour picture. A point spread function is "
            "convolved with, and is described under `deconvolve`." HT_FOURIER_HELP,
    .params = params,
    .build = build,
};
