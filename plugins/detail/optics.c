/* Scalar diffraction by an evenly lit pupil. At a distance r from the axis and z from the focus,
 * the amplitude is the integral over p from 0 to 1 of
 *
 *     J0(k NA r p) exp(i k z sqrt(n^2 - NA^2 p^2)) p,
 *
 * where k is 2 pi over the wavelength. In the focal plane that is Airy's pattern. It is worked out
 * for fine steps of r, and averaged over each pixel. A confocal with a closed pinhole squares the
 * intensity, and a light sheet multiplies it by a Gaussian of z. */
#include "optics.h"

#include <complex.h>
#include <math.h>

enum { PUPIL_STEPS = 256, MOST_REACH = HT_MAX_MATRIX_SIDE / 2, MOST_SUBSAMPLES = 15 };
/* The window reaches this many dark rings from the centre, both across and along z. */
enum { WIDEFIELD_RINGS = 4, CONFOCAL_RINGS = 2 };
#define STEPS_IN_A_RING 32
#define SHEET_REACH 1.5 /* in thicknesses */
#define NANOMETRE 1e-9

typedef struct optics {
    double na, index;
    bool confocal;
    double sheet;    /* its thickness, or 0 */
    double steps[3]; /* of a voxel; all lengths are in metres */
    int reach[3];
} optics;

static double airy_radius(const optics *self, double wavelength)
{
    return 0.61 * wavelength / self->na;
}

/* A widefield's window also takes in the cone of light at its first and last plane. */
static void choose_window(optics *self, double wavelength, int64_t depth)
{
    const int rings = self->confocal ? CONFOCAL_RINGS : WIDEFIELD_RINGS;
    const double axial = sqrt(self->index * self->index - self->na * self->na);
    double along = rings * wavelength / (self->index - axial),
           across = rings * airy_radius(self, wavelength);
    if (self->sheet)
        along = fmin(along, SHEET_REACH * self->sheet);
    if (depth > 1)
        self->reach[2] =
            (int)fmin(ceil(along / self->steps[2]), fmin((double)depth - 1, MOST_REACH));
    if (!self->confocal && depth > 1)
        across += fmin(along, self->reach[2] * self->steps[2]) * self->na / axial;
    for (int axis = 0; axis < 2; axis++)
        self->reach[axis] = (int)fmin(ceil(across / self->steps[axis]), MOST_REACH);
}

/* The intensity in one plane, at `count` radii that are `pace` apart. */
typedef struct profile {
    int count;
    double pace;
    double *bessels; /* for each radius, and each step across the pupil */
    double *values;
} profile;

static void fill_profile(const optics *self, double wavelength, double z, profile *into)
{
    double complex waves[PUPIL_STEPS];
    for (int i = 0; i < PUPIL_STEPS; i++) {
        double p = (i + 0.5) / PUPIL_STEPS;
        waves[i] = p * cexp(2 * M_PI * I * z / wavelength *
                            sqrt(self->index * self->index - self->na * self->na * p * p));
    }
    const double lit = self->sheet ? exp2(-4 * z * z / (self->sheet * self->sheet)) : 1;
    for (int64_t radius = 0; radius < into->count; radius++) {
        double complex sum = 0;
        for (int i = 0; i < PUPIL_STEPS; i++)
            sum += into->bessels[radius * PUPIL_STEPS + i] * waves[i];
        double intensity = creal(sum) * creal(sum) + cimag(sum) * cimag(sum);
        into->values[radius] = lit * (self->confocal ? intensity * intensity : intensity);
    }
}

static double mean_over_pixel(const optics *self, const profile *of, int x, int y, int parts)
{
    double sum = 0;
    for (int row = 0; row < parts; row++)
        for (int column = 0; column < parts; column++) {
            double across = (x + (column + 0.5) / parts - 0.5) * self->steps[0],
                   down = (y + (row + 0.5) / parts - 0.5) * self->steps[1];
            double at = sqrt(across * across + down * down) / of->pace;
            int below = (int)at;
            if (below + 1 < of->count)
                sum +=
                    of->values[below] + (at - below) * (of->values[below + 1] - of->values[below]);
        }
    return sum / (parts * parts);
}

/* The function is the same on both sides of each axis. */
static void put_mirrored(const int reach[3], const int at[3], double weight, double *weights)
{
    for (int side = 0; side < 8; side++) {
        int64_t index = 0;
        for (int axis = 2; axis >= 0; axis--)
            index = index * (2 * reach[axis] + 1) + reach[axis] +
                    (side >> axis & 1 ? -at[axis] : at[axis]);
        weights[index] = weight;
    }
}

static bool compute_channel(ht_step *step, const optics *self, double wavelength, double *weights)
{
    enum { MOST_RADII = 4096 };
    const int *reach = self->reach;
    profile plane = {.pace = airy_radius(self, wavelength) / STEPS_IN_A_RING};
    plane.count = (int)fmin(
        hypot((reach[0] + 1) * self->steps[0], (reach[1] + 1) * self->steps[1]) / plane.pace + 2,
        MOST_RADII);
    plane.bessels = step->allocate(step, (int64_t)plane.count * (PUPIL_STEPS + 1), sizeof(double));
    if (!plane.bessels)
        return false;
    plane.values = plane.bessels + (int64_t)plane.count * PUPIL_STEPS;
    for (int64_t radius = 0; radius < plane.count; radius++)
        for (int i = 0; i < PUPIL_STEPS; i++)
            plane.bessels[radius * PUPIL_STEPS + i] =
                j0(2 * M_PI / wavelength * self->na * (double)radius * plane.pace * (i + 0.5) /
                   PUPIL_STEPS);
    const int parts =
        (int)fmin(ceil(8 * fmax(self->steps[0], self->steps[1]) / airy_radius(self, wavelength)),
                  MOST_SUBSAMPLES) |
        1;
    for (int z = 0; z <= reach[2]; z++) {
        fill_profile(self, wavelength, z * self->steps[2], &plane);
        for (int y = 0; y <= reach[1]; y++)
            for (int x = 0; x <= reach[0]; x++)
                put_mirrored(reach, (int[]){x, y, z}, mean_over_pixel(self, &plane, x, y, parts),
                             weights);
    }
    return true;
}

static bool read_optics(ht_step *step, optics *self)
{
    const bool deep = step->inputs[0]->depth > 1;
    const ht_arg *index = step->arg(step, "refractive_index");
    if (!step->arg(step, "wavelength")->given || (deep && !index->given))
        return step->refuse(step, "na", "to compute a psf, it needs wavelength%s too",
                            deep ? " and refractive_index" : "");
    *self = (optics){.na = step->arg(step, "na")->number,
                     .confocal = step->arg(step, "microscope")->number != 0};
    self->index =
        index->given ? index->number : self->na + 1; /* It has no effect in the focal plane. */
    if (self->na >= self->index)
        return step->refuse(step, "na",
                            "na must be below the refractive index of the immersion, which is %g",
                            self->index);
    for (int axis = 0; axis < 2 + deep; axis++)
        if (!(self->steps[axis] = step->spacing(step, axis, "na")))
            return false;
    self->sheet = step->arg(step, "sheet")->number * self->steps[2];
    return true;
}

bool ht_optics_compute(ht_step *step, ht_matrix *psf)
{
    optics self = {0};
    if (!read_optics(step, &self))
        return false;
    const ht_arg *wavelengths = step->arg(step, "wavelength");
    const double unit = wavelengths->dimensions ? 1 : NANOMETRE;
    double longest = 0;
    for (int64_t i = 0; i < wavelengths->count; i++) {
        double nanometres = wavelengths->numbers[i] * unit / NANOMETRE;
        if (nanometres < 100 || nanometres > 20000)
            return step->refuse(
                step, "wavelength",
                "a wavelength of %g nm is not light; give one such as 520, or 0.52um", nanometres);
        longest = fmax(longest, wavelengths->numbers[i] * unit);
    }
    choose_window(&self, longest, step->inputs[0]->depth);
    *psf = (ht_matrix){.sets = (int)wavelengths->count};
    for (int axis = 0; axis < 3; axis++) {
        psf->centre[axis] = self.reach[axis];
        psf->size[axis] = 2 * self.reach[axis] + 1;
    }
    step->chose(step, "psf_size", (double[]){psf->size[0], psf->size[1], psf->size[2]}, 3);
    double *weights = step->allocate(step, ht_matrix_count(psf) * psf->sets, sizeof *weights);
    psf->weights = weights;
    for (int set = 0; weights && set < psf->sets; set++)
        if (!compute_channel(step, &self, wavelengths->numbers[set] * unit,
                             weights + set * ht_matrix_count(psf)))
            return false;
    return weights != NULL;
}
