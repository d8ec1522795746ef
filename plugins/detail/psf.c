#include "psf.h"

#include <math.h>

#include "../common/window.h"
#include "optics.h"

/* Files round their calibrations, so steps this close are the same. */
#define SAME_STEP 0.01
/* A psf that was sampled more coarsely than this lacks the detail that the image has. */
#define COARSEST 1.25

static bool normalise(ht_step *step, ht_matrix *psf)
{
    const int64_t count = ht_matrix_count(psf);
    double *weights = step->allocate(step, count * psf->sets, sizeof *weights);
    bool negative = false;
    for (int64_t start = 0; weights && start < count * psf->sets; start += count) {
        double total = 0;
        for (int64_t i = start; i < start + count; i++) {
            negative |= psf->weights[i] < 0;
            total += weights[i] = psf->weights[i] < 0 ? 0 : psf->weights[i];
        }
        if (!isfinite(total) || total == 0)
            return step->refuse(step, "psf",
                                "psf must be finite, with some sample above 0%s; check the file",
                                psf->sets > 1 ? " in each channel" : "");
        for (int64_t i = start; i < start + count; i++)
            weights[i] /= total;
    }
    if (negative)
        step->warn(step, "psf has negative samples, which count as 0");
    psf->weights = weights;
    return weights != NULL;
}

/* Resamples one axis, whose step is `ratio` of the image's. Each weight is shared among the new
 * voxels by how much of it they cover, which keeps the sum and the centre. */
static bool resample(ht_step *step, ht_matrix *psf, int axis, double ratio)
{
    ht_matrix old = *psf;
    int reach = (int)ceil((old.centre[axis] + 0.5) * ratio - 0.5);
    psf->centre[axis] = reach;
    psf->size[axis] = 2 * reach + 1;
    double *weights = step->allocate(step, ht_matrix_count(psf) * psf->sets, sizeof *weights);
    if (!weights)
        return false;
    int64_t stride = axis == 0 ? 1 : axis == 1 ? old.size[0] : (int64_t)old.size[0] * old.size[1];
    for (int64_t i = 0; i < ht_matrix_count(&old) * old.sets; i++) {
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

bool ht_psf_check_keys(ht_step *step)
{
    static const char *const keys[] = {"wavelength", "refractive_index", "microscope", "sheet"};
    const bool computes = step->arg(step, "na")->given;
    if (computes && step->arg(step, "psf")->given)
        return step->refuse(step, "na", "na computes a psf, so give one or the other");
    for (size_t i = 0; i < sizeof keys / sizeof *keys && !computes; i++)
        if (step->arg(step, keys[i])->given)
            return step->refuse(step, keys[i], "%s is for computing a psf, which needs na too",
                                keys[i]);
    return true;
}

/* Alpha would need a function of its own, since the colours are weighted by it. */
static bool check_sets(ht_step *step, const char *param, int sets)
{
    const ht_image *image = step->inputs[0];
    if (sets > 1 && image->alpha >= 0)
        return step->refuse(step, param, "%s has alpha, so all its bands must have one %s",
                            step->input_names[0], param);
    return sets == 1 || sets == image->bands ||
           step->refuse(step, param,
                        "%s is given for %d channels, and %s has %d; give it for one, or for each",
                        param, sets, step->input_names[0], image->bands);
}

bool ht_psf_read(ht_step *step, ht_matrix *psf)
{
    if (step->arg(step, "na")->given)
        return check_sets(step, "wavelength",
                          (int)fmax((double)step->arg(step, "wavelength")->count, 1)) &&
               ht_optics_compute(step, psf) && normalise(step, psf);
    *psf = ht_matrix_of(step->arg(step, "psf"));
    return check_sets(step, "psf", psf->sets) &&
           (psf->size[2] == 1 || ht_require_planes(step, "psf", HT_ALONG_Z)) &&
           normalise(step, psf) && match_voxels(step, psf) && ht_matrix_check(step, "psf", psf);
}
