/* The method is that of projection profiles. The tops and bottoms of lines of text are edges, and
 * summed along the right angle they pile up into sharp peaks. An angle's score is the sum of the
 * squares of that profile. Edges make it blind to shadows, and to whether the ink is dark or light.
 *
 * A survey takes a small copy of each band as one block, and tries both its rows and its columns,
 * since a page may lie on its side. The clearest of all those answers holds. */
#include "skew.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "../common/shrink.h"
#include "holes.h"

/* Columns are first summed in strips, each of which then moves as one. */
enum { MOST_SIDE = 1800, STRIP = 8, EDGE_REACH = 4, LEAST_SIDE = 32 };
/* Interpolation reads this far past the ends of a strip. */
enum { GAP = 3 };
enum { SCRATCH_PER_PIXEL = 2, BYTES_PER_PIXEL = 12, COARSE_STEPS = 225, FINE_STEPS = 8 };

/* The edges are those of a Gaussian of this many pixels, so that profiles interpolate well. */
#define EDGE_SIGMA 1.2
/* This share of each side is left out: a scanner's own edges lie there, and they are level. */
#define MARGIN 0.03
/* Angles are tried in steps of so many degrees, up to COARSE_STEPS of them. They always span
 * LEAST_SPAN, so that a typical score is known however small a skew is looked for. */
#define COARSE_STEP 0.2
#define LEAST_SPAN 10.0
/* With less contrast than this, there are no lines. Text has 10 or more, and photographs less. */
#define LEAST_CONTRAST 5

typedef struct search {
    double most;   /* degrees */
    double aspect; /* a pixel's height over its width */
} search;

/* The edges along one axis of a plane. */
typedef struct strips {
    int64_t count, length;
    double aspect;
    float *edges;   /* `length` for each strip, with GAP zeros before and after each */
    float *profile; /* the edges summed along one angle */
    int64_t room;   /* the floats that the profile may take */
} strips;

static float *edges_of(const strips *self, int64_t strip)
{
    return self->edges + GAP + strip * (self->length + GAP);
}

/* `along` and `across` are the steps between samples, along the lines and across them. */
static void find_edges(strips *self, const float *plane, int64_t along, int64_t across)
{
    float weights[EDGE_REACH + 1], *sums = self->profile;
    for (int k = 1; k <= EDGE_REACH; k++)
        weights[k] = (float)(k * exp(-0.5 * k * k / (EDGE_SIGMA * EDGE_SIGMA)));
    memset(self->edges, 0, (size_t)(self->profile - self->edges) * sizeof *self->edges);
    for (int64_t strip = 0; strip < self->count; strip++) {
        for (int64_t i = 0; i < self->length + 2L * EDGE_REACH; i++) {
            sums[i] = 0;
            for (int64_t k = strip * STRIP; k < (strip + 1) * STRIP; k++)
                sums[i] += plane[k * along + i * across];
        }
        for (int64_t i = 0; i < self->length; i++) {
            float edge = 0;
            for (int k = 1; k <= EDGE_REACH; k++)
                edge += weights[k] * (sums[i + EDGE_REACH + k] - sums[i + EDGE_REACH - k]);
            edges_of(self, strip)[i] = edge;
        }
    }
}

/* For lines that fall by `degrees` towards the right. Strips move by cubic interpolation: a linear
 * one would blur them at every angle but 0, and so favour that. */
static double score_of(const strips *self, double degrees)
{
    const double slope = tan(degrees * (M_PI / 180)) / self->aspect * STRIP;
    const double spread = fabs(slope) * (double)(self->count - 1);
    const int64_t used = self->length + (int64_t)spread + 5;
    if (used > self->room)
        return 0;
    memset(self->profile, 0, (size_t)used * sizeof *self->profile);
    for (int64_t strip = 0; strip < self->count; strip++) {
        const double move = fabs(slope) * (double)(slope > 0 ? self->count - 1 - strip : strip);
        const float past = (float)(move - floor(move)), rest = 1 - past;
        const float weights[] = {-0.5F * past * rest * rest, 1 + past * past * (1.5F * past - 2.5F),
                                 1 + rest * rest * (1.5F * rest - 2.5F),
                                 -0.5F * rest * past * past};
        const float *restrict edges = edges_of(self, strip);
        float *restrict to = self->profile + (int64_t)move;
        for (int64_t i = 0; i < self->length + GAP; i++)
            to[i] = to[i] + weights[0] * edges[i] + weights[1] * edges[i - 1] +
                    weights[2] * edges[i - 2] + weights[3] * edges[i - 3];
    }
    double score = 0;
    for (int64_t i = 0; i < used; i++)
        score += self->profile[i] * self->profile[i];
    return score;
}

static int compare_scores(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static ht_skew best_angle(const strips *self, double most)
{
    const int steps = (int)fmin(ceil(fmax(most, LEAST_SPAN) / COARSE_STEP), COARSE_STEPS);
    double scores[2 * COARSE_STEPS + 1], best = 0, top = 0;
    for (int i = -steps; i <= steps; i++) {
        const double degrees = i * COARSE_STEP;
        scores[steps + i] = score_of(self, degrees);
        if (fabs(degrees) <= most + COARSE_STEP / 2 && scores[steps + i] > top) {
            top = scores[steps + i];
            best = degrees;
        }
    }
    qsort(scores, 2 * (size_t)steps + 1, sizeof *scores, compare_scores);
    for (int round = 1; round <= 2; round++) {
        const double middle = best, step = COARSE_STEP / pow(FINE_STEPS, round);
        for (int i = -FINE_STEPS; i <= FINE_STEPS; i++) {
            const double degrees = middle + i * step, score = score_of(self, degrees);
            if (fabs(degrees) <= most && score > top) {
                top = score;
                best = degrees;
            }
        }
    }
    return (ht_skew){best, scores[steps] > 0 ? top / scores[steps] : 0};
}

/* Lines that run down the page lean the other way for the same turn. */
static ht_skew skew_along(const ht_block *block, int axis)
{
    const search *wanted = block->user;
    const int64_t sides[] = {block->width, block->height}, steps[] = {1, block->row};
    const int64_t skipped[] = {(int64_t)(MARGIN * (double)sides[axis]),
                               (int64_t)(MARGIN * (double)sides[!axis])};
    strips own = {.count = (sides[axis] - 2 * skipped[0]) / STRIP,
                  .length = sides[!axis] - 2 * (skipped[1] + EDGE_REACH),
                  .aspect = axis ? 1 / wanted->aspect : wanted->aspect,
                  .edges = block->scratch};
    own.profile = edges_of(&own, own.count);
    own.room = sides[0] * sides[1] * SCRATCH_PER_PIXEL / (int64_t)sizeof(float) -
               (own.profile - own.edges);
    find_edges(&own, (float *)block->in[0] + skipped[0] * steps[axis] + skipped[1] * steps[!axis],
               steps[axis], steps[!axis]);
    ht_skew skew = best_angle(&own, wanted->most);
    skew.degrees = axis ? -skew.degrees : skew.degrees;
    return skew;
}

static bool survey_band(ht_block *block)
{
    ht_skew *note = block->note(block, sizeof *note);
    if (!note || block->width < LEAST_SIDE || block->height < LEAST_SIDE ||
        !ht_level_plane(block->in[0], (int64_t[]){block->width, block->height}, block->row,
                        block->scratch))
        return note != NULL;
    const ht_skew rows = skew_along(block, 0), columns = skew_along(block, 1);
    *note = columns.contrast > rows.contrast ? columns : rows;
    return true;
}

bool ht_find_skew(ht_step *step, const ht_image *image, double most, ht_skew *skew)
{
    const int64_t factors[] = {ht_shrink_factor(image->width, MOST_SIDE),
                               ht_shrink_factor(image->height, MOST_SIDE)};
    search wanted = {most, (image->aspect > 0 ? image->aspect : 1) * (double)factors[1] /
                               (double)factors[0]};
    const ht_image *copy = ht_shrink(step, image, factors);
    const ht_grid *grid =
        copy ? step->grid(step, &(ht_grid_request){.image = copy,
                                                   .bytes_per_pixel = BYTES_PER_PIXEL,
                                                   .spans = {1, 1}})
             : NULL;
    const ht_notes *notes =
        grid ? step->survey(step, &(ht_host_pass){.grid = grid,
                                                  .inputs = {{copy, HT_AS_FLOAT}},
                                                  .scratch = SCRATCH_PER_PIXEL,
                                                  .run = survey_band,
                                                  .user = &wanted,
                                                  .last_use = true})
             : NULL;
    *skew = (ht_skew){0};
    for (int band = 0; notes && !grid->checking && band < image->bands; band++) {
        const ht_skew *own = notes->of(notes, band, NULL);
        if (band != image->alpha && own->contrast > skew->contrast)
            *skew = *own;
    }
    if (skew->contrast < LEAST_CONTRAST)
        skew->degrees = 0;
    return notes != NULL;
}
