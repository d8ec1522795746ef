/* Resampling kernels, and their weights along one axis. */
#include <math.h>

#include "geometry.h"

bool ht_choose_kernel(ht_step *step, ht_kernel *kernel)
{
    const ht_arg *arg = step->arg(step, "kernel");
    *kernel = (ht_kernel)arg->number;
    const ht_image *input = step->inputs[0];
    bool indices = input->colour == HT_PALETTE && input->classes;
    if (!arg->given && input->categorical)
        *kernel = HT_NEAREST;
    if (*kernel == HT_NEAREST || !input->classes)
        return true;
    step->refuse(step, "kernel", "%s would mix %s; use nearest%s", arg->text,
                 indices ? "a palette's indices" : "classes",
                 indices ? ", or palette = rgb in [source]" : "");
    return false;
}

static double sinc(double at)
{
    return at == 0 ? 1 : at == rint(at) ? 0 : sin(M_PI * at) / (M_PI * at);
}

double ht_kernel_weight(ht_kernel kernel, double distance, double ratio)
{
    if (kernel == HT_AREA)
        return fmin(distance + 0.5, ratio / 2) - fmax(distance - 0.5, -ratio / 2);
    double at = fabs(distance) / fmax(ratio, 1);
    if (kernel == HT_LINEAR)
        return 1 - at;
    if (kernel == HT_CUBIC)
        return at < 1 ? 1 + at * at * (1.5 * at - 2.5) : -0.5 * (at - 1) * (at - 2) * (at - 2);
    return sinc(at) * sinc(at / 3);
}

double ht_kernel_support(ht_kernel kernel, double ratio)
{
    static const int lobes[] = {[HT_LINEAR] = 1, [HT_CUBIC] = 2, [HT_LANCZOS] = 3, [HT_AREA] = 0};
    return kernel == HT_AREA ? (ratio + 1) / 2 : lobes[kernel] * fmax(ratio, 1);
}

/* An output that lies just outside the image is taken at its edge. */
static double centre_of(ht_sampling along, int64_t i)
{
    return fmin(fmax(along.origin + ((double)i + 0.5) * along.ratio, 0), (double)along.from);
}

/* The window stops at the image's edge, unless that wraps. Its slack leaves out samples that only
 * rounding lets in. */
static void find_windows(ht_axis_weights *axis, ht_sampling along, double support)
{
    double reach = support - 1e-9 * fmin(along.ratio, 1);
    for (int64_t i = 0; i < axis->size; i++) {
        double centre = centre_of(along, i) - 0.5;
        double start = ceil(centre - reach), end = floor(centre + reach) + 1;
        axis->starts[i] = (int32_t)(along.wraps ? start : fmax(start, 0));
        axis->counts[i] =
            (int32_t)((along.wraps ? end : fmin(end, (double)along.from)) - axis->starts[i]);
        if (axis->counts[i] > axis->taps)
            axis->taps = axis->counts[i];
    }
}

bool ht_weigh_axis(ht_step *step, ht_kernel kernel, ht_sampling along, ht_axis_weights *axis)
{
    int64_t to = along.to;
    double ratio = along.ratio, support = ht_kernel_support(kernel, ratio);
    double halo = ceil(support - ratio / 2) + !ht_is_whole_sampling(along);
    *axis = (ht_axis_weights){.size = to,
                              .halo = (int)fmin(halo, along.wraps ? INT32_MAX : (double)along.from),
                              .starts = step->allocate(step, to, sizeof *axis->starts),
                              .counts = step->allocate(step, to, sizeof *axis->counts)};
    if (!axis->starts || !axis->counts)
        return false;
    find_windows(axis, along, support);
    axis->weights = step->allocate(step, axis->taps * to, sizeof *axis->weights);
    for (int64_t i = 0; i < to && axis->weights; i++) {
        double first = axis->starts[i] + 0.5 - centre_of(along, i), sum = 0;
        for (int k = 0; k < axis->counts[i]; k++)
            sum += axis->weights[k * to + i] = ht_kernel_weight(kernel, first + k, ratio);
        for (int k = 0; k < axis->counts[i]; k++)
            axis->weights[k * to + i] /= sum;
    }
    return axis->weights != NULL;
}

int32_t *ht_pick_axis(ht_step *step, ht_sampling along)
{
    int64_t from = along.from, to = along.to;
    int32_t *picks = step->allocate(step, to, sizeof *picks);
    if (!ht_is_whole_sampling(along)) {
        /* A centre on the line between two samples takes the second, as in GDAL. */
        for (int64_t i = 0; i < to && picks; i++)
            picks[i] = (int32_t)fmin(centre_of(along, i) + 1e-10, (double)from - 1);
        return picks;
    }
    double ratio = along.ratio, running = ratio / 2;
    for (int64_t i = 0; i < to && picks; i++) {
        /* A centre on the line between two samples goes where a running sum does, as in Pillow. */
        int64_t scaled = (2 * i + 1) * from, pick = scaled / (2 * to);
        picks[i] = (int32_t)(pick - (scaled % (2 * to) == 0 && running < (double)pick));
        running += ratio;
    }
    return picks;
}
