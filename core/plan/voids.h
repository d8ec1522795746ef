/* A void is a part of an image in which every sample is invalid, such as the sea around an island.
 * Most sweeps give one value all over a void, and then a worker need compute only one pixel of it.
 */
#ifndef HT_PLAN_VOIDS_H
#define HT_PLAN_VOIDS_H

#include "plan/sweep.h"

/* Whether the sweep gives one value wherever it reads nothing but invalid samples. */
bool ht_sweep_flattens_voids(const ht_sweep *sweep);

#endif
