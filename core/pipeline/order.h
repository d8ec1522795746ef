/* Puts a recipe's steps in an order in which each comes after those that it reads. */
#ifndef HT_PIPELINE_ORDER_H
#define HT_PIPELINE_ORDER_H

#include "pipeline/recipe.h"

/* Refuses a cycle, and drops with a warning the steps that feed no output. */
bool ht_recipe_order(ht_recipe *recipe, const ht_log *log, GError **error);

/* Frees what a step holds. */
void ht_recipe_step_clear(ht_recipe_step *step);

/* For each step of a recipe that is in order, whether an output or a table depends on it. The
 * caller frees the array. */
bool *ht_recipe_needed(const ht_recipe *recipe);

#endif
