/* The shift between two planes, by phase correlation on the host. */
#ifndef HT_PLUGINS_PHASE_H
#define HT_PLUGINS_PHASE_H

#include <halotile/plugin.h>

/* Where a plane's content lies, compared with its reference. */
typedef struct ht_match {
    bool found;         /* one shift stands out from all others; if not, the rest is 0 */
    double shift[2];    /* to the right and down, in pixels */
    double variance[2]; /* of each, as estimated from the scatter of the phases */
    double correlation; /* of the weighted planes at that shift: 1 if they are alike */
} ht_match;

/* What all planes of one size share. Many threads may use it at once. */
typedef struct ht_correlator ht_correlator;

/* `reach` is the largest shift to look for along x and y. NULL after a refusal. */
const ht_correlator *ht_correlator_new(ht_step *step, int64_t width, int64_t height,
                                       const double reach[2]);

/* The scratch memory that ht_match_planes needs, in bytes for each pixel of a plane. */
int64_t ht_correlator_scratch(const ht_correlator *self);

/* The planes' rows are `row` samples apart, and invalid samples are NaN. Both are overwritten.
 * Returns false if memory runs out. */
bool ht_match_planes(const ht_correlator *self, float *plane, float *reference, int64_t row,
                     void *scratch, ht_match *match);

#endif
