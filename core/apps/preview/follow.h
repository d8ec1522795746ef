/* Where a part of the main input lies in each step's result. */
#ifndef HT_APPS_PREVIEW_FOLLOW_H
#define HT_APPS_PREVIEW_FOLLOW_H

#include "base/dataset.h"
#include "pipeline/recipe.h"

/* For each step, the box around what `region` of the main input becomes. It is cut to the step's
 * image, and so may be empty, and has the middle plane of the first frame. For the caller to free.
 */
ht_region *ht_follow_region(const ht_recipe *recipe, const ht_target *const *results,
                            const ht_region *region);

/* The point of the main input that comes to the middle of a step's image. */
void ht_follow_middle(const ht_recipe *recipe, const ht_target *const *results, int step,
                      double point[2]);

#endif
