/* Plain phase correlation gives every frequency the same weight. A micrograph is smooth, so most of
 * its frequencies hold nothing but noise, and they drown the peak. Here each ring of frequencies is
 * weighted by its coherence, the share of its power that both planes have in common (Knapp and
 * Carter's generalised correlation).
 *
 * The coherence is first guessed from how far a ring's power lies above the noise, which finds the
 * peak to a pixel. It is then measured at that shift, and Newton's method climbs to the top of the
 * peak between the pixels. For this the planes are tapered anew, over the part of the scene that
 * both show: a taper that stays in place would pull the shift towards 0. */
#include "phase.h"

#include <complex.h>
#include <math.h>
#include <string.h>

#include "holes.h"

enum { RINGS = 48, MOST_TAPERINGS = 12, MOST_NEWTON_STEPS = 10 };

/* Frequencies are in cycles for each pixel. Those above this are taken for noise, and not used. */
#define HIGHEST 0.42
/* The share of a side over which a plane fades out at each end. */
#define TAPER 0.15
/* A ring is of use if its power is this many times what leaks into it. */
#define LEAKAGE_MARGIN 10
/* No ring counts as more coherent than this, so that clean planes get plain phase correlation. */
#define MOST_COHERENCE 0.95
/* A scene is clear if this many of its frequencies are more signal than noise. */
#define CLEAR_FREQUENCIES 12
#define CLEAR_COHERENCE 0.5
/* A ring's measured coherence is lowered by this many deviations; by more past a clear scene. */
#define DOUBT 2
#define DOUBT_PAST_SCENE 4
/* A scene of fine grain looks like noise. Its lower frequencies count as this coherent anyway. */
#define LEAST_COHERENCE 0.02
#define GRAIN_CUTOFF 0.12
/* A peak is no accident if it is this many deviations high, or if the planes correlate so well. */
#define CLEAR_HEIGHT 6.5
#define CLEAR_CORRELATION 0.8
/* A shift that moves by less than this many pixels under new tapers is final. */
#define SETTLED 0.03

struct ht_correlator {
    ht_fourier *fourier;
    int64_t size[2], padded[2]; /* of a plane, and of its transform */
    int64_t columns;            /* the complex numbers in a row of a spectrum */
    int64_t reach[2];
    uint8_t *rings; /* of each frequency: RINGS for noise, and RINGS + 1 for the mean */
    double counts[RINGS + 2];
};

/* The work on one pair of planes. */
typedef struct pair {
    const ht_correlator *shared;
    const float *planes[2];
    int64_t row;
    float complex *cross, *spare; /* the cross-power spectrum, and room for another */
    float complex *turns;         /* one for each column of a spectrum */
    float *taper;                 /* two for each column of a plane: the taper, and the mean */
    double power[RINGS + 2];      /* the geometric mean of both planes' */
    double guess[RINGS + 2];      /* the coherence that the power alone suggests */
    double weights[RINGS + 2];
} pair;

/* ---- Frequencies ---- */

static int64_t fast_size(int64_t size)
{
    for (;; size++) {
        int64_t rest = size;
        for (int factor = 2; factor <= 5; factor++)
            while (rest % factor == 0)
                rest /= factor;
        if (rest == 1)
            return size;
    }
}

static double frequency(const ht_correlator *self, int axis, int64_t index)
{
    const int64_t size = self->padded[axis];
    return (double)(2 * index > size ? index - size : index) / (double)size;
}

/* Rings are narrow at low frequencies, where the power changes fastest. */
static double middle_of(int ring)
{
    return HIGHEST * pow((ring + 0.5) / RINGS, 2);
}

static double low_pass(int ring, double cutoff)
{
    return exp(-0.5 * pow(middle_of(ring) / cutoff, 2));
}

const ht_correlator *ht_correlator_new(ht_step *step, int64_t width, int64_t height,
                                       const double reach[2])
{
    ht_correlator *self = step->allocate(step, 1, sizeof *self);
    if (!self)
        return NULL;
    *self = (ht_correlator){
        step->fourier(step), {width, height}, .padded = {fast_size(width), fast_size(height)}};
    for (int axis = 0; axis < 2; axis++)
        self->reach[axis] = (int64_t)fmin(ceil(reach[axis]), (double)(self->size[axis] - 1) / 2);
    self->columns = self->padded[0] / 2 + 1;
    self->rings = step->allocate(step, self->columns * self->padded[1], 1);
    if (!self->rings || !self->fourier)
        return NULL;
    for (int64_t v = 0, i = 0; v < self->padded[1]; v++)
        for (int64_t u = 0; u < self->columns; u++, i++) {
            const double radius = hypot(frequency(self, 0, u), frequency(self, 1, v));
            const int ring = (int)fmin(RINGS * sqrt(radius / HIGHEST), RINGS);
            /* The first column holds each of its frequencies twice. */
            self->rings[i] = u == 0 && frequency(self, 1, v) <= 0 ? RINGS + 1 : ring;
            self->counts[self->rings[i]]++;
        }
    return self;
}

int64_t ht_correlator_scratch(const ht_correlator *self)
{
    const int64_t numbers = self->columns * (2 * self->padded[1] + 1) + self->size[0];
    return numbers * (int64_t)sizeof(float complex) / (self->size[0] * self->size[1]) + 1;
}

/* ---- Spectra ---- */

/* C's own product of complex numbers checks for infinities, which is slow. */
static float complex times(float complex a, float complex b)
{
    return CMPLXF(crealf(a) * crealf(b) - cimagf(a) * cimagf(b),
                  crealf(a) * cimagf(b) + cimagf(a) * crealf(b));
}

static float square_of(float complex a)
{
    return crealf(a) * crealf(a) + cimagf(a) * cimagf(a);
}

/* The taper at a pixel of a plane, whose content the other plane shows `shift` pixels earlier. */
static float taper_at(int64_t pixel, int64_t size, double shift)
{
    const double length = (double)size - fabs(shift), at = (double)pixel + 0.5 - fmax(shift, 0);
    const double inside = fmin(at, length - at) / (TAPER * length);
    return inside <= 0 ? 0 : inside >= 1 ? 1 : (float)(0.5 - 0.5 * cos(M_PI * inside));
}

/* Each column and row loses its mean under the taper. That removes the stripes of a camera's
 * read-out, which do not move with the scene, and keeps the taper's own shape from correlating. */
static bool transform(pair *self, const float *plane, double shift_x, double shift_y,
                      float complex *spectrum)
{
    const ht_correlator *shared = self->shared;
    const int64_t width = shared->size[0], height = shared->size[1];
    float *restrict taper = self->taper, *restrict means = self->taper + width;
    float across = 0, down = 0;
    for (int64_t x = 0; x < width; x++) {
        across += taper[x] = taper_at(x, width, shift_x);
        means[x] = 0;
    }
    for (int64_t y = 0; y < height; y++) {
        const float weight = taper_at(y, height, shift_y);
        for (int64_t x = 0; x < width; x++)
            means[x] += plane[y * self->row + x] * weight;
        down += weight;
    }
    for (int64_t x = 0; x < width; x++)
        means[x] /= down;
    memset(spectrum, 0, (size_t)(shared->columns * shared->padded[1]) * sizeof *spectrum);
    for (int64_t y = 0; y < height; y++) {
        float *restrict line = (float *)(spectrum + y * shared->columns), sum = 0;
        for (int64_t x = 0; x < width; x++)
            sum += line[x] = (plane[y * self->row + x] - means[x]) * taper[x];
        const float weight = taper_at(y, height, shift_y), mean = sum / across;
        for (int64_t x = 0; x < width; x++)
            line[x] = (line[x] - mean * taper[x]) * weight;
    }
    return shared->fourier(spectrum, HT_FLOAT32, shared->padded[0], shared->padded[1], false);
}

/* The power that the taper spreads into a ring from those inside it. In a very smooth and clean
 * plane that is all there is, and it moves with the taper and not with the scene. */
static double leakage_into(const pair *self, int ring)
{
    const ht_correlator *shared = self->shared;
    const double side = fmin((double)shared->size[0], (double)shared->size[1]);
    double sum = 0;
    for (int inner = 0; inner < ring; inner++) {
        const double cycles = (middle_of(ring) - middle_of(inner)) * side;
        const double squared = 4 * TAPER * TAPER * cycles * cycles;
        if (cycles * TAPER > 0.5)
            sum += shared->counts[inner] * self->power[inner] /
                   (M_PI * M_PI * cycles * cycles * (1 + squared * squared));
    }
    return LEAKAGE_MARGIN * sum / (middle_of(ring) * side);
}

/* Makes `cross`, `power` and `guess`, from the parts of the planes that overlap at this shift. */
static bool cross_spectra(pair *self, const double shift[2])
{
    const ht_correlator *shared = self->shared;
    if (!transform(self, self->planes[0], shift[0], shift[1], self->cross) ||
        !transform(self, self->planes[1], -shift[0], -shift[1], self->spare))
        return false;
    double sums[RINGS + 2][2] = {0};
    for (int64_t i = 0; i < shared->columns * shared->padded[1]; i++) {
        sums[shared->rings[i]][0] += square_of(self->cross[i]);
        sums[shared->rings[i]][1] += square_of(self->spare[i]);
        self->cross[i] = times(self->cross[i], conjf(self->spare[i]));
    }
    for (int ring = 0; ring <= RINGS; ring++)
        self->power[ring] = sqrt(sums[ring][0] * sums[ring][1]) / fmax(shared->counts[ring], 1);
    for (int ring = 0; ring < RINGS; ring++) {
        if (!(self->power[ring] > 0)) {
            self->guess[ring] = 0;
            continue;
        }
        /* The power of noise alone varies by this much from ring to ring. */
        const double noise = self->power[RINGS] * (1 + 1 / sqrt(shared->counts[ring]));
        self->guess[ring] =
            fmax(1 - noise / self->power[ring], LEAST_COHERENCE * low_pass(ring, GRAIN_CUTOFF));
        self->guess[ring] *= fmax(1 - leakage_into(self, ring) / self->power[ring], 0);
    }
    return true;
}

/* ---- The peak, to a pixel ---- */

typedef struct peak {
    double shift[2];
    double height;      /* in deviations of the correlation of unrelated planes */
    double correlation; /* 1 if the planes are alike */
} peak;

static bool find_peak(pair *self, double cutoff, peak *found)
{
    const ht_correlator *shared = self->shared;
    float weights[RINGS + 2] = {0};
    double most = 0, variance = 0;
    for (int ring = 0; ring < RINGS; ring++) {
        const double share = self->guess[ring] * low_pass(ring, cutoff);
        weights[ring] = share > 1e-6 ? (float)(share / self->power[ring]) : 0;
        most += 2 * shared->counts[ring] * share;
        variance += 2 * shared->counts[ring] * share * share;
    }
    for (int64_t i = 0; i < shared->columns * shared->padded[1]; i++)
        self->spare[i] = self->cross[i] * weights[shared->rings[i]];
    /* An inverse transform counts the first column once, and the others twice. */
    for (int64_t v = 0; v < shared->padded[1]; v++)
        self->spare[v * shared->columns] *= 2;
    if (!shared->fourier(self->spare, HT_FLOAT32, shared->padded[0], shared->padded[1], true))
        return false;
    float top = 0;
    *found = (peak){0};
    for (int64_t y = -shared->reach[1]; y <= shared->reach[1]; y++) {
        const int64_t row = y < 0 ? y + shared->padded[1] : y;
        const float *line = (const float *)(self->spare + row * shared->columns);
        for (int64_t x = -shared->reach[0]; x <= shared->reach[0]; x++) {
            const float value = line[x < 0 ? x + shared->padded[0] : x];
            if (value > top) {
                top = value;
                *found = (peak){{(double)x, (double)y}, top / sqrt(variance), top / most};
            }
        }
    }
    return true;
}

/* Noise that an earlier step has smoothed passes for detail, so a coarser view gets a chance too.
 */
static bool find_best_peak(pair *self, peak *best)
{
    peak coarse;
    if (!find_peak(self, 0.25, best))
        return false;
    if (best->height > 4 * CLEAR_HEIGHT)
        return true;
    if (!find_peak(self, 0.05, &coarse))
        return false;
    *best = coarse.height > best->height ? coarse : *best;
    return true;
}

/* ---- The peak, between pixels ---- */

/* Sums over a ring of the cross-power spectrum, with a shift taken out of its phases. */
typedef struct ring_sums {
    double value;
    double slope[2];     /* of the value, along x and y */
    double curvature[3]; /* its second derivatives, negated: xx, yy and xy */
    double scatter[2];   /* the squares of the slope's terms */
} ring_sums;

static void sum_rings(pair *self, const double shift[2], ring_sums sums[RINGS])
{
    const ht_correlator *shared = self->shared;
    const double step = 2 * M_PI / (double)shared->padded[0];
    memset(sums, 0, RINGS * sizeof *sums);
    for (int64_t u = 0; u < shared->columns; u++)
        self->turns[u] = (float complex)cexp(I * step * (double)u * shift[0]);
    for (int64_t v = 0; v < shared->padded[1]; v++) {
        const double down = 2 * M_PI * frequency(shared, 1, v);
        const float complex turn = (float complex)cexp(I * down * shift[1]);
        for (int64_t u = 0, i = v * shared->columns; u < shared->columns; u++, i++) {
            if (shared->rings[i] >= RINGS || !(self->weights[shared->rings[i]] > 0))
                continue;
            const float complex term = times(self->cross[i], times(turn, self->turns[u]));
            const double across = step * (double)u, even = crealf(term), odd = cimagf(term);
            ring_sums *sum = &sums[shared->rings[i]];
            sum->value += even;
            sum->slope[0] -= across * odd;
            sum->slope[1] -= down * odd;
            sum->curvature[0] += across * across * even;
            sum->curvature[1] += down * down * even;
            sum->curvature[2] += across * down * even;
            sum->scatter[0] += across * odd * across * odd;
            sum->scatter[1] += down * odd * down * odd;
        }
    }
}

/* A camera's fixed pattern is coherent too, so the guess limits what is measured.
 *
 * Now and then a ring of noise looks coherent, and its high frequency lets it outweigh a smooth
 * scene. So once the rings of a clear scene have ended, a further one needs stronger proof. */
static void weigh_rings(pair *self, const ring_sums sums[RINGS])
{
    double clear_frequencies = 0, doubt = DOUBT;
    for (int ring = 0; ring < RINGS; ring++) {
        if (!(self->weights[ring] > 0))
            continue;
        const double count = self->shared->counts[ring];
        const double measured = sums[ring].value / (count * self->power[ring]);
        const double sure = measured - doubt * (1 - measured * measured) / sqrt(count);
        const double coherence = fmin(fmin(sure, self->guess[ring]), MOST_COHERENCE);
        clear_frequencies += coherence > CLEAR_COHERENCE ? count : 0;
        doubt = coherence > 0 || clear_frequencies < CLEAR_FREQUENCIES ? DOUBT : DOUBT_PAST_SCENE;
        self->weights[ring] =
            coherence > 0 ? coherence / (1 - coherence * coherence) / self->power[ring] : 0;
    }
}

/* One step of Newton's method, of half a pixel at most. Returns its length. */
static double step_uphill(const pair *self, const ring_sums sums[RINGS], ht_match *match)
{
    ring_sums all = {0};
    double most = 0;
    for (int ring = 0; ring < RINGS; ring++) {
        const double weight = self->weights[ring];
        most += weight * self->shared->counts[ring] * self->power[ring];
        all.value += weight * sums[ring].value;
        all.curvature[2] += weight * sums[ring].curvature[2];
        for (int axis = 0; axis < 2; axis++) {
            all.slope[axis] += weight * sums[ring].slope[axis];
            all.curvature[axis] += weight * sums[ring].curvature[axis];
            all.scatter[axis] += weight * weight * sums[ring].scatter[axis];
        }
    }
    /* Stripes say nothing of a shift along them, and this keeps that shift where it is. */
    const double damping = 1e-4 * (all.curvature[0] + all.curvature[1]), mixed = all.curvature[2];
    const double own[] = {all.curvature[0] + damping, all.curvature[1] + damping};
    const double determinant = own[0] * own[1] - mixed * mixed;
    if (!(determinant > 0 && own[0] > 0))
        return 0;
    match->correlation = all.value / most;
    double length = 0;
    for (int axis = 0; axis < 2; axis++) {
        const double move = (own[!axis] * all.slope[axis] - mixed * all.slope[!axis]) / determinant;
        match->shift[axis] += fmax(fmin(move, 0.5), -0.5);
        match->variance[axis] = all.scatter[axis] / (own[axis] * own[axis]);
        length = hypot(length, move);
    }
    return length;
}

static void climb(pair *self, ht_match *match)
{
    ring_sums sums[RINGS];
    memcpy(self->weights, self->guess, sizeof self->weights);
    for (int count = 0; count < MOST_NEWTON_STEPS; count++) {
        sum_rings(self, match->shift, sums);
        if (count == 0)
            weigh_rings(self, sums);
        if (step_uphill(self, sums, match) < 0.02)
            break;
    }
}

bool ht_match_planes(const ht_correlator *self, float *plane, float *reference, int64_t row,
                     void *scratch, ht_match *match)
{
    *match = (ht_match){0};
    if (!ht_level_plane(plane, self->size, row, scratch) ||
        !ht_level_plane(reference, self->size, row, scratch))
        return true;
    const int64_t numbers = self->columns * self->padded[1];
    float complex *room = scratch;
    pair both = {self,
                 {plane, reference},
                 row,
                 .cross = room,
                 .spare = room + numbers,
                 .turns = room + 2 * numbers,
                 .taper = (float *)(room + 2 * numbers + self->columns)};
    peak best;
    if (!cross_spectra(&both, match->shift) || !find_best_peak(&both, &best))
        return false;
    ht_match own = {true, {best.shift[0], best.shift[1]}, {1, 1}, best.correlation};
    for (int count = 0; count < MOST_TAPERINGS; count++) {
        const double before[] = {own.shift[0], own.shift[1]};
        if ((count || before[0] != 0 || before[1] != 0) && !cross_spectra(&both, before))
            return false;
        climb(&both, &own);
        if (hypot(own.shift[0] - before[0], own.shift[1] - before[1]) < SETTLED)
            break;
    }
    const bool overlaps = fabs(own.shift[0]) < (double)self->size[0] - 1 &&
                          fabs(own.shift[1]) < (double)self->size[1] - 1;
    if (overlaps && (best.height > CLEAR_HEIGHT || best.correlation > CLEAR_CORRELATION))
        *match = own;
    return true;
}
