/* Whether an output can keep the odd bit depth of its input, such as 12 bits.
 *
 * It does so only if every sample fits. The graph often proves that, as for a median or a blur.
 * Where it does not, a sweep measures the samples before any is written, and an output that has a
 * larger one gets the full depth of its type. */
#ifndef HT_JOB_DEPTH_H
#define HT_JOB_DEPTH_H

#include "job/outputs.h"

/* Whether the samples are sure to fit `bits`, which are those of their input or of their type. */
bool ht_depth_is_proven(const ht_output *made, int bits);

/* Once the writers are created: whether any image of any output has to be measured. */
bool ht_depth_is_in_doubt(const ht_outputs *outputs);

/* The goals that measure them. */
ht_goal_maker ht_depth_goals;

/* After those goals have run for every image: widens the outputs that need it. */
bool ht_depth_settle(ht_outputs *outputs, GError **error);

#endif
