#include "psf.h"

#include <math.h>

#include "../common/window.h"

/* Files round their calibrations, so steps this close are the same. */
#define SAME_STEP 0.01
/* A psf that was sampled more coarsely than this lacks the detail that the image has. */
#define COARSEST 1.25

static bool normalise(ht_step *step, ht_matrix *psf)
{
    double *weights = step->allocate(step, ht_matrix_count(psf), sizeof *weights), total = 0;
    bool negative = false;
    if (!weights)
        return false;
    for (int64_t i = 0; i < ht_matrix_count(psf); i++) {
        negative |= psf->weights[i] < 0;
        total += weights[i] = psf->weights[i] < 0 ? 0 : psf->weights[i];
    }
    if (!isfinite(total) || total == 0) {
        step->refuse(step, "psf", "psf must be finite, with some sample above 0; check the file");
        return false;
    }
    if (negative)
        step->warn(step, "psf has negative samples, which count as 0");
    for (int64_t i = 0; i < ht_matrix_count(psf); i++)
        weights[i] /= total;
    psf->weights = weights;
    return true;
}

/* Resamples one axis, whose step is `ratio` of the image's. Each weight is shared among the new
 * voxels by how much of it they cover, which keeps the sum and the centre. */
static bool resample(ht_step *step, ht_matrix *psf, int axis, double ratio)
{
    ht_matrix old = *psf;
    int reach = (int)ceil((old.centre[axis] + 0.5) * ratio - 0.5);
    psf->centre[axis] = reach;
    psf->size[axis] = 2 * reach + 1;
    double *weights = step->allocate(step, ht_matrix_count(psf), sizeof *weights);
    if (!weights)
        return false;
    int64_t stride = axis == 0 ? 1 : axis == 1 ? old.size[0] : (int64_t)old.size[0] * old.size[1];
    for (int64_t i = 0; i < ht_matrix_count(&old); i++) {
        int64_t line = i / stride / old.size[axis], along = i / stride % old.size[axis];
        double start = ((double)(along - old.centre[axis]) - 0.5) * ratio + reach + 0.5;
        for (int to = (int)fmax(start, 0); to < psf->size[axis] && to < start + ratio; to++)
            weights[(line * psf->size[axis] + to) * stride + i % stride] +=
                old.weights[i] * (fmin(to + 1, start + ratio) - fmax(to, start)) / ratio;
    }
    psf->weights = weights;
    return true;
}

static bool match_voxels(ht_step *step, ht_matrix *psf)
{
    const double *own = step->arg(step, "psf")->voxel, *wanted = step->inputs[0]->voxel;
    for (int axis = 0; axis < 3; axis++) {
        double ratio = own[axis] / wanted[axis];
        if (!isnormal(ratio) || psf->size[axis] == 1 || fabs(ratio - 1) <= SAME_STEP)
            continue;
        if (ratio > COARSEST) {
            step->refuse(step, "psf",
                         "psf has a voxel size of %g µm along %c and %s has %g µm, so the psf is "
                         "too coarse to resample; measure or compute it at the image's voxel size",
                         1e6 * own[axis], "xyz"[axis], step -> input_names[0], 1e6 * wanted[axis]);
            return false;
        }
        if (!resample(step, psf, axis, ratio))
            return false;
    }
    return true;
}

bool ht_psf_read(ht_step *step, ht_matrix *psf)
{
    *psf = ht_matrix_of(step->arg(step, "psf"));
    return (psf->size[2] == 1 || ht_require_depth(step, "psf")) && normalise(step, psf) &&
           match_voxels(step, psf) && ht_matrix_check(step, "psf", psf);
}
