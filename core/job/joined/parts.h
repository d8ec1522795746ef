/* How a result relates to the files that a joined input is made of: which box of it lies over
 * each, and whose metadata it carries. */
#ifndef HT_JOB_JOINED_PARTS_H
#define HT_JOB_JOINED_PARTS_H

#include "base/dataset.h"

/* A joined image has no metadata of its own. This makes `donor`, the image of `part`, the origin of
 * a target whose origin is the joined image. New arrays are added to `memory`. */
void ht_target_rebase(ht_target *target, const ht_input *donor, const ht_part *part,
                      GPtrArray *memory);

/* Fails unless each part of `joined` still has a box of its own in the target. The message says
 * what the steps have done to prevent that. */
bool ht_parts_check(const ht_target *target, const ht_input *joined, ht_join join, GError **error);

/* That box. It is empty if the part has been cropped away. */
ht_region ht_part_box(const ht_target *target, const ht_part *part, ht_join join);

/* The target for that box alone, with the metadata of `donor`, which is the part's image. */
ht_target ht_part_target(const ht_target *target, const ht_region *box, const ht_input *donor,
                         const ht_part *part, GPtrArray *memory);

#endif
