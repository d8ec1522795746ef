/* Draining flats by the fewest steps to a way out.
 *
 * A flat cell has no lower neighbour and no invalid one. Two such cells that touch must be equally
 * high, so flats can be drained without the heights, from an image of the states below. */
#ifndef HT_PLUGINS_FLOW_FLATS_H
#define HT_PLUGINS_FLOW_FLATS_H

#include "flow.h"

/* A state below HT_DIRECTIONS is the direction of a cell that is not flat. */
enum {
    HT_NO_HEIGHT = HT_DIRECTIONS,
    HT_FLAT,
    HT_BESIDE_WAY_OUT, /* plus the direction to an equally high cell that is not flat */
    HT_STATES = HT_BESIDE_WAY_OUT + HT_DIRECTIONS
};

/* Returns the codes of all directions, or NULL if the job has failed. */
ht_image *ht_drain_flats(ht_step *step, const ht_grid *grid, const ht_image *states);

#endif
