#include <float.h>
#include <math.h>

#include "../common/straight.h"
#include "correlate.h"
#include "detail.h"

/* Typed weights such as 0.111 add up to 1 only roughly. */
#define UNIT_SUM_TOLERANCE 0.01

/* Whether the result is still the input's quantity, as after smoothing or sharpening. */
static bool keeps_quantity(ht_step *step)
{
    const ht_arg *matrix = step->arg(step, "matrix");
    double total = 0;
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
    ht_correlation correlation;
    if (!ht_matrix_read(step, "matrix", &matrix) ||
        !ht_correlation_prepare(step, &matrix, &correlation))
        return NULL;
    bool negative = false;
    for (int64_t i = 0; i < ht_matrix_count(&matrix); i++) {
        negative |= matrix.weights[i] < 0;
        total += matrix.weights[i];
    }
    if (negative || total == 0)
        return scale(
            step, input,
            ht_correlate(step, ht_straight(step, input), &correlation, divisor, HT_DIFFERENCE), 1);
    /* Alpha is averaged, whatever the weights add up to. */
    double first_divisor = input->alpha >= 0 ? total : divisor;
    const ht_image *sums = ht_correlate(step, input, &correlation, first_divisor, HT_AVERAGE);
    return scale(step, sums, sums, first_divisor / divisor);
}

static const ht_param params[] = {
    {.name = "matrix", .kind = HT_LIST, .help = "the weights, one row a line, up to 255 x 255"},
    {.name = "divisor", .preset = "1", .help = "divides the weighted sum"},
    {.name = "offset", .preset = "0", .help = "is added last, in the image's units"},
    {0},
};

const ht_filter ht_convolve_filter = {
    .name = "convolve",
    .summary = "A weighted sum with your own matrix",
    .help = "The matrix is applied as written, not flipped, as by SciPy's `correlate`. An even "
            "side has its centre just past the middle. A matrix with no negative weight leaves out "
            "invalid samples and weights by alpha. With any other, an invalid sample counts as the "
            "centre, and alpha is kept.\n\n"
            "If there is an offset, or the weights do not add up to the divisor, the result is "
            "widened to floats, unless it is a colour picture.",
    .params = params,
    .build = build,
};
