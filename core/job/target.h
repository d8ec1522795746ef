/* Turns what a graph has for an output into the description that a writer takes. */
#ifndef HT_JOB_TARGET_H
#define HT_JOB_TARGET_H

#include "graph/output.h"
#include "job/inputs.h"

/* For image number `image` of the inputs. The target outlives the graph, since the blocks that it
 * points to are added to `memory`. */
ht_target ht_target_describe(const ht_output *made, const ht_output_options *options,
                             const ht_inputs *inputs, int64_t image, GPtrArray *memory);

/* Makes it the description of a part of itself. `region` is as in ht_job_output, and gets its ends
 * filled in. A region that does not lie inside the image is refused. */
bool ht_target_crop(ht_target *target, ht_region *region, GError **error);

/* The same for a region that has all its ends, and is known to lie inside the image. */
void ht_target_narrow(ht_target *target, const ht_region *region);

/* Whether that region of `made` has the shape and type that the target describes. */
bool ht_target_matches(const ht_target *target, const ht_region *region, const ht_output *made);

#endif
