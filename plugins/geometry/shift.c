/* The pass maps the image onto itself, and its halo reaches as far as the largest shift. So the
 * result keeps the input's place on the ground. */
#include "shift.h"

#include <math.h>

static const char source[] = {
#include "kernels/geometry/shift.cl.inc"
};

/* Fills in the weights for a position, and returns the sample that the first is for. */
static int32_t weigh(ht_kernel kernel, double position, int taps, double *weights)
{
    if (kernel == HT_NEAREST)
        return (int32_t)floor(position + 0.5);
    const int before = taps / 2 - 1;
    const double start = floor(position) - before;
    double sum = 0;
    for (int k = 0; k < taps; k++)
        sum += weights[k] = ht_kernel_weight(kernel, start + k - position, 1);
    for (int k = 0; k < taps; k++)
        weights[k] /= sum;
    return (int32_t)start;
}

static const ht_image *sample(ht_step *step, const ht_image *image, ht_frame_window window,
                              const double *drift, ht_kernel kernel)
{
    const bool selects = kernel == HT_NEAREST;
    const int reach = selects ? 1 : (int)ht_kernel_support(kernel, 1), taps = 2 * reach;
    const int64_t count = 2 * image->frames;
    int32_t *starts = step->allocate(step, count, sizeof *starts);
    double *weights = step->allocate(step, count * taps, sizeof *weights);
    if (!starts || !weights)
        return NULL;
    double furthest[2] = {0};
    for (int64_t i = 0; i < count; i++) {
        starts[i] =
            (int32_t)window.start[i % 2] + weigh(kernel, drift[i], taps, &weights[i * taps]);
        furthest[i % 2] = fmax(furthest[i % 2], ceil(fabs(drift[i])));
    }
    return step->pass(
        step, &(ht_pass){.name = selects ? "nearest" : "interpolate",
                         .source = source,
                         .kind = HT_RESAMPLE,
                         .policy = selects ? HT_OWN : HT_AVERAGE,
                         .flags = HT_LANES | (selects ? HT_SELECTS : ht_kernel_flags(kernel)),
                         .inputs = {image},
                         .halo = {(int)furthest[0] + reach, (int)furthest[1] + reach},
                         .border = HT_BORDER_NEAREST,
                         .defines = {{"TAPS", taps}},
                         .tables = {{"columns", HT_INT32, 1, &(int32_t){(int32_t)image->width}},
                                    {"starts", HT_INT32, count, starts},
                                    {"weights", HT_FLOAT64, count * taps, weights}},
                         .width = window.size[0],
                         .height = window.size[1],
                         .map = {(double)window.start[0], 1, 0, (double)window.start[1], 0, 1}});
}

const ht_image *ht_shift_frames(ht_step *step, const ht_image *image, ht_frame_window window,
                                const double *drift, ht_kernel kernel, const double *fill)
{
    const ht_image *moved = sample(step, image, window, drift, kernel);
    if (!moved || !fill)
        return moved;
    int32_t *covered = step->allocate(step, 4 * image->frames, sizeof *covered);
    if (!covered)
        return NULL;
    const int64_t sides[] = {image->width, image->height};
    for (int64_t i = 0; i < 2 * image->frames; i++) {
        const int64_t first = -window.start[i % 2] - (int64_t)floor(drift[i] + 0.5);
        covered[2 * i] = (int32_t)first;
        covered[2 * i + 1] = (int32_t)(first + sides[i % 2] - 1);
    }
    return ht_fill_pass(step,
                        (ht_pass){.name = "margin",
                                  .source = source,
                                  .inputs = {moved},
                                  .tables = {{"covered", HT_INT32, 4 * image->frames, covered}}},
                        fill);
}
